-- What becomes of a job whose attempt gave no result. It must not tour the farm if it kills
-- workers, and must not become an error for the faults of others.

-- Errors, and deaths of its worker.
local MOST_FAILURES = 4
-- Expired leases, whoever was to blame. This bounds a job that only ever freezes its worker.
local MOST_LOSSES = 12

local function failures_of(job)
  return tonumber(redis.call('HGET', failures_key(job.run, job.toolchain), job.trial)) or 0
end

-- Returns whether the job has an attempt left.
local function charge(job)
  return redis.call('HINCRBY', failures_key(job.run, job.toolchain), job.trial, 1) < MOST_FAILURES
end

-- A job that has failed goes in no batch. If it may be a killer, it shares its last attempt's worker
-- with nothing, or the jobs that died beside it would die with it to the end.
local function requeue(job, nonce, may_be_a_killer)
  local failures = failures_of(job)
  if failures == 0 then
    add_waiting(job.queue, job.run, job.toolchain, 'LPUSH', { job.trial })
  elseif failures == MOST_FAILURES - 1 and may_be_a_killer then
    redis.call('RPUSH', last_chances_key(job.queue), job.run .. ' ' .. job.trial)
  else
    add_entry(job, nonce)
  end
  announce('jobs ' .. job.queue)
end

-- Returns whether the job has an attempt left. A worker that still beats has not died of it: the
-- answer that carried the job, or the report of its result, was lost.
local function note_expiry(job, worker, now)
  local failures = failures_key(job.run, job.toolchain)
  if redis.call('HINCRBY', failures, 'lost ' .. job.trial, 1) >= MOST_LOSSES then return false end
  if (tonumber(redis.call('ZSCORE', WORKER_DEADLINES, worker)) or 0) > now then return true end
  redis.call('RPUSH', accused_key(worker), failures, job.trial)
  redis.call('EXPIRE', accused_key(worker), WORKER_KEY_SECONDS)
  return charge(job)
end

-- A worker that speaks again was only paused or cut off.
local function pardon(worker)
  local accused = redis.call('LRANGE', accused_key(worker), 0, -1)
  for index = 1, #accused, 2 do
    local failures, trial = accused[index], accused[index + 1]
    if (tonumber(redis.call('HGET', failures, trial)) or 0) > 0 then
      redis.call('HINCRBY', failures, trial, -1)
    end
  end
  redis.call('DEL', accused_key(worker))
end
