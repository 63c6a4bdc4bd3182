-- Runs, from submission to report. Nothing changes one that has ended.

local function is_unfinished(run) return redis.call('ZSCORE', UNFINISHED, run) ~= false end

function operations.create_run(run, summary, submission)
  -- WAITAOF waits only for its own connection's writes, so a repeated request needs one too.
  if redis.call('EXISTS', run_key(run)) == 1 then
    return redis.call('HINCRBY', run_key(run), 'submitted', 0)
  end
  local now = now_ms()
  redis.call('HSET', run_key(run), 'run', summary, 'submission', submission, 'submitted', now)
  -- It comes after every other run, whatever the clock says or has said.
  local newest = redis.call('ZRANGE', RUNS, -1, -1, 'WITHSCORES')[2]
  local place = math.max(now, (tonumber(newest) or 0) + 1)
  redis.call('ZADD', RUNS, place, run)
  redis.call('ZADD', UNFINISHED, place, run)
  announce('runs')
end

function operations.list_runs(which, last_index)
  return redis.call('ZRANGE', which == 'unfinished' and UNFINISHED or RUNS, 0, last_index, 'REV')
end

-- The runs that were submitted before `before`, or the newest if it is ''. Returns 0 if there is no
-- such run, or 1 and their hashes.
function operations.load_runs(before, count)
  local place = before == '' and '+inf' or redis.call('ZSCORE', RUNS, before)
  if not place then return { 0 } end
  -- Runs of an older release may share a place.
  local skipped = 0
  for index, run in ipairs(redis.call('ZRANGE', RUNS, place, place, 'BYSCORE', 'REV')) do
    if run == before then skipped = index end
  end
  local runs = redis.call('ZRANGE', RUNS, place, '-inf', 'BYSCORE', 'REV', 'LIMIT', skipped, count)
  for index, run in ipairs(runs) do runs[index] = redis.call('HGETALL', run_key(run)) end
  return { 1, runs }
end

-- Without HKEYS, which the Redis user in docs/redis.md lacks.
function operations.list_suites()
  local fields, suites = redis.call('HGETALL', SUITES), {}
  for index = 1, #fields, 2 do suites[#suites + 1] = fields[index] end
  return suites
end

function operations.load_run(run)
  local columns = {}
  for index, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
    columns[index] = { toolchain, redis.call('HGETALL', column_key(run, toolchain)) }
  end
  local stall = redis.call('GET', stall_key(run)) or redis.call('GET', STALL)
  return { redis.call('HGETALL', run_key(run)), columns, stall }
end

function operations.scan_results(run, toolchain, cursor)
  return redis.call('HSCAN', results_key(run, toolchain), cursor, 'COUNT', 2000)
end

function operations.find_results(run, toolchain, ...)
  return redis.call('HMGET', results_key(run, toolchain), ...)
end

-- Takes or renews the right to drive each run that no other has. Returns those runs, each with
-- whether it is cancelled.
function operations.claim_runs(driver, duration_ms, lease_ms)
  local runs, claimed = redis.call('ZRANGE', UNFINISHED, 0, -1), {}
  local now = now_ms()
  limit_worker_deadlines(now + lease_ms)
  if #runs == 0 then return claimed end
  go_on_when_full()
  keep_pulse(now, lease_ms)
  follow_clock(now, lease_ms, runs)
  for _, run in ipairs(runs) do
    if redis.call('PTTL', driver_key(run)) > 2 * duration_ms then
      redis.call('PEXPIRE', driver_key(run), duration_ms)
    end
    if (redis.call('GET', driver_key(run)) or driver) == driver then
      if redis.call('PTTL', driver_key(run)) < duration_ms * 0.75 then
        redis.call('SET', driver_key(run), driver, 'PX', duration_ms)
      end
      claimed[#claimed + 1] = { run, redis.call('HEXISTS', run_key(run), 'cancelled') }
    end
  end
  return claimed
end

function operations.release_run(run, driver)
  if redis.call('GET', driver_key(run)) == driver then redis.call('DEL', driver_key(run)) end
end

-- An empty `run` stands for all of them.
function operations.note_stall(run, message, duration_ms)
  go_on_when_full()
  redis.call('SET', run == '' and STALL or stall_key(run), message, 'PX', duration_ms)
end

function operations.set_plan(run, plan)
  if is_unfinished(run) then redis.call('HSETNX', run_key(run), 'plan', plan) end
end

function operations.cancel_run(run)
  if not is_unfinished(run) then return end
  go_on_when_full()
  redis.call('HSET', run_key(run), 'cancelled', 1)
  announce('runs')
  announce('run ' .. run)
end

-- Runs need not end in the order of their submission.
local function advance_suite(suite, run)
  local last = redis.call('HGET', SUITES, suite)
  local last_submitted = last and redis.call('ZSCORE', RUNS, last)
  if tonumber(last_submitted or 0) <= tonumber(redis.call('ZSCORE', RUNS, run)) then
    redis.call('HSET', SUITES, suite, run)
  end
end

-- `suite` is '' unless the run has one and is complete. `notice` is '' or 'notice'.
function operations.end_run(run, summary, report, suite, notice)
  if not is_unfinished(run) then return end
  go_on_when_full()
  redis.call('HSET', run_key(run), 'run', summary, 'report', report, 'ended', now_ms())
  if suite ~= '' then advance_suite(suite, run) end
  if notice == 'notice' then redis.call('ZADD', NOTICES, now_ms(), run) end
  for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
    withdraw(run, toolchain)
    redis.call('UNLINK', column_key(run, toolchain), results_key(run, toolchain),
      failures_key(run, toolchain), rechecks_key(run, toolchain))
  end
  redis.call('DEL', columns_key(run), driver_key(run), stall_key(run))
  redis.call('ZREM', UNFINISHED, run)
  -- An idle farm keeps no pulse, and writes nothing.
  if redis.call('EXISTS', UNFINISHED) == 0 then redis.call('DEL', PULSE) end
  announce('runs')
end
