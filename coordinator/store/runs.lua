-- Runs, from submission to report. Nothing changes one that has ended.

local function is_unfinished(run) return redis.call('ZSCORE', UNFINISHED, run) ~= false end

function operations.create_run(run, summary, submission)
  if redis.call('EXISTS', run_key(run)) == 1 then return end
  local now = now_ms()
  redis.call('HSET', run_key(run), 'run', summary, 'submission', submission, 'submitted', now)
  redis.call('ZADD', RUNS, now, run)
  redis.call('ZADD', UNFINISHED, now, run)
end

function operations.list_runs(which, last_index)
  return redis.call('ZRANGE', which == 'unfinished' and UNFINISHED or RUNS, 0, last_index, 'REV')
end

function operations.load_run(run)
  local columns = {}
  for index, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
    columns[index] = { toolchain, redis.call('HGETALL', column_key(run, toolchain)) }
  end
  return { redis.call('HGETALL', run_key(run)), columns }
end

function operations.scan_results(run, toolchain, cursor)
  return redis.call('HSCAN', results_key(run, toolchain), cursor, 'COUNT', 2000)
end

-- Takes or renews the right to drive a run. Returns 1 if `driver` has it.
function operations.claim_run(run, driver, duration_ms)
  local holder = redis.call('GET', driver_key(run))
  if (holder and holder ~= driver) or not is_unfinished(run) then return 0 end
  redis.call('SET', driver_key(run), driver, 'PX', duration_ms)
  return 1
end

function operations.release_run(run, driver)
  if redis.call('GET', driver_key(run)) == driver then redis.call('DEL', driver_key(run)) end
end

function operations.set_plan(run, plan)
  if is_unfinished(run) then redis.call('HSETNX', run_key(run), 'plan', plan) end
end

function operations.pin(run, toolchain, offer, fingerprint, queue)
  local column = column_key(run, toolchain)
  if not is_unfinished(run) or redis.call('EXISTS', column) == 1 then return end
  redis.call('HSET', column, 'offer', offer, 'fingerprint', fingerprint, 'queue', queue)
  redis.call('SADD', columns_key(run), toolchain)
end

function operations.abandon(run, toolchain, reason)
  if not is_unfinished(run) then return end
  redis.call('HSETNX', column_key(run, toolchain), 'abandoned', reason)
  redis.call('SADD', columns_key(run), toolchain)
  withdraw(run, toolchain)
end

function operations.cancel_run(run)
  if is_unfinished(run) then redis.call('HSET', run_key(run), 'cancelled', 1) end
end

function operations.last_complete_runs() return redis.call('HGETALL', SUITES) end

-- Runs need not end in the order of their submission.
local function advance_suite(suite, run)
  local last = redis.call('HGET', SUITES, suite)
  local last_submitted = last and redis.call('ZSCORE', RUNS, last)
  if tonumber(last_submitted or 0) <= tonumber(redis.call('ZSCORE', RUNS, run)) then
    redis.call('HSET', SUITES, suite, run)
  end
end

-- `suite` is '' unless the run has one and is complete.
function operations.end_run(run, summary, report, suite)
  if not is_unfinished(run) then return end
  redis.call('HSET', run_key(run), 'run', summary, 'report', report, 'ended', now_ms())
  if suite ~= '' then advance_suite(suite, run) end
  for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
    withdraw(run, toolchain)
    redis.call('UNLINK', column_key(run, toolchain), results_key(run, toolchain))
  end
  redis.call('DEL', columns_key(run), driver_key(run))
  redis.call('ZREM', UNFINISHED, run)
end
