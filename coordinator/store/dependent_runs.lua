-- Runs on behalf of another run, as an export or an import is.

-- The one change to a run that has ended. Returns 0 if its report is no longer `old_report`.
function operations.revise_run(run, old_report, summary, report)
  if redis.call('HGET', run_key(run), 'report') ~= old_report then return 0 end
  redis.call('HSET', run_key(run), 'run', summary, 'report', report)
  return 1
end

-- A dependent run that has ended is in no list, and stays only for its client to hear of the end.
function operations.forget_dependent_run(run, duration_ms)
  if is_unfinished(run) then return end
  redis.call('ZREM', RUNS, run)
  redis.call('PEXPIRE', run_key(run), duration_ms)
end
