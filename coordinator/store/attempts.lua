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

-- Returns the set of the workers that have given the job an error.
local function tried_by(job)
  local workers = {}
  local text = redis.call('HGET', failures_key(job.run, job.toolchain), 'by ' .. job.trial)
  for worker in string.gmatch(text or '', '%S+') do workers[worker] = true end
  return workers
end

local function list_workers_of(queue)
  local serving, workers = redis.call('HGETALL', SERVING), {}
  for index = 1, #serving, 2 do
    local worker = serving[index]
    -- A coordinator of version 0.1.0 removes a worker without knowing of SERVING.
    if redis.call('HEXISTS', WORKERS, worker) == 0 then
      redis.call('HDEL', SERVING, worker)
    elseif string.find(serving[index + 1], queue, 1, true) then
      workers[#workers + 1] = worker
    end
  end
  return workers
end

local function has_untried(workers, tried)
  for _, worker in ipairs(workers) do
    if not tried[worker] then return true end
  end
  return false
end

-- Returns whether the job has an attempt left. However many workers are sick, another gets to try.
local function note_error(job, worker)
  local failures, field = failures_key(job.run, job.toolchain), 'by ' .. job.trial
  redis.call('HSET', failures, field, (redis.call('HGET', failures, field) or '') .. ' ' .. worker)
  if charge(job) then return true end
  return failures_of(job) < MOST_LOSSES and has_untried(list_workers_of(job.queue), tried_by(job))
end

-- A job that has failed goes in no batch. If it may be a killer, it shares its last attempt's worker
-- with nothing, or the jobs that died beside it would die with it to the end.
local function requeue(job, nonce, may_be_a_killer)
  local failures = failures_of(job)
  if failures == 0 then
    add_waiting(job.queue, job.run, job.toolchain, 'LPUSH', { job.trial })
  elseif failures == MOST_FAILURES - 1 and may_be_a_killer then
    redis.call('RPUSH', last_chances_key(job.queue), job.run .. ' ' .. job.trial)
  elseif next(tried_by(job)) then
    redis.call('RPUSH', retries_key(job.queue), job.run .. ' ' .. job.trial)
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
