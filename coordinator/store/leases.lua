-- Leases. A retry is a new entry, so an entry is exactly one attempt, and its id with its nonce is
-- that attempt's token: a stale worker can neither renew nor complete another.

-- How long a worker is kept clear for a queue that it no longer asks for.
local RESERVATION_SECONDS = 60

local function find_entry(queue, id)
  local entry = redis.call('XRANGE', stream_key(queue), id, id)[1]
  return entry and to_job(queue, entry)
end

local function token_of(job) return job.queue .. '/' .. job.id .. '/' .. job.nonce end

local function find_leased(token)
  local queue, id, nonce = string.match(token, '^(%x+)/(%d+%-%d+)/(%x+)$')
  local job = queue and #id < 20 and find_entry(queue, id)
  return job and job.nonce == nonce and job
end

local function holder_of(job)
  local pending = redis.call('XPENDING', stream_key(job.queue), GROUP, job.id, job.id, 1)[1]
  return pending and pending[2] or '?'
end

-- At most `count` from each queue.
local function jobs_held_by(worker, count)
  local jobs = {}
  for _, queue in ipairs(redis.call('SMEMBERS', queues_key(worker))) do
    if redis.call('EXISTS', stream_key(queue)) == 1 then
      local held = redis.call('XPENDING', stream_key(queue), GROUP, '-', '+', count, worker)
      for _, pending in ipairs(held) do jobs[#jobs + 1] = find_entry(queue, pending[1]) end
    end
  end
  return jobs
end

local function requeue_expired(queue, lease_ms, gave_up, nonce)
  local expired = redis.call('XPENDING', stream_key(queue), GROUP, 'IDLE', lease_ms, '-', '+', 256)
  if #expired == 0 then return end
  local now = now_ms()
  if is_recovering(now) then return end
  for _, pending in ipairs(expired) do
    local job = find_entry(queue, pending[1])
    remove_entry(job)
    if note_expiry(job, pending[2], now) then
      redis.call('HINCRBY', COUNTERS, 'retries|' .. job.toolchain, 1)
      requeue(job, nonce, true)
    else
      redis.call('HINCRBY', COUNTERS, 'jobs|' .. job.toolchain .. '|error', 1)
      redis.call('HSET', results_key(job.run, job.toolchain), job.trial, gave_up)
      add_done(job.run, job.toolchain, 1)
    end
  end
end

local function deliver(queue, worker, count)
  local streams = redis.call('XREADGROUP', 'GROUP', GROUP, worker, 'COUNT', count,
    'STREAMS', stream_key(queue), '>')
  local leases = {}
  if not streams then return leases end
  for index, entry in ipairs(streams[1][2]) do
    local job = to_job(queue, entry)
    leases[index] = { token_of(job), job.trial }
  end
  note_time(now_ms())
  redis.call('SADD', queues_key(worker), queue)
  redis.call('EXPIRE', queues_key(worker), WORKER_KEY_SECONDS)
  return leases
end

-- Whether a last chance keeps the worker from taking this queue's jobs.
local function is_reserved(worker, queue)
  local reserved = redis.call('GET', reserved_key(worker))
  if not reserved or reserved == queue then return false end
  if reserved == '' and #jobs_held_by(worker, 1) > 0 then return true end
  if reserved ~= '' and redis.call('EXISTS', last_chances_key(reserved)) == 1 then return true end
  redis.call('DEL', reserved_key(worker))
  return false
end

local function deliver_last_chance(queue, toolchain, worker, nonce)
  if #jobs_held_by(worker, 1) > 0 then
    redis.call('SET', reserved_key(worker), queue, 'EX', RESERVATION_SECONDS)
    return {}
  end
  redis.call('SET', reserved_key(worker), '', 'EX', WORKER_KEY_SECONDS)
  local run, trial = string.match(redis.call('LPOP', last_chances_key(queue)), '^(%S+) (.*)$')
  add_entry({ queue = queue, run = run, toolchain = toolchain, trial = trial }, nonce)
  return deliver(queue, worker, 1)
end

-- Gives the worker the first job among those with errors that `is_suitable` accepts.
local function deliver_retry(queue, toolchain, worker, nonce, is_suitable)
  for _, item in ipairs(redis.call('LRANGE', retries_key(queue), 0, 999)) do
    local run, trial = string.match(item, '^(%S+) (.*)$')
    local job = { queue = queue, run = run, toolchain = toolchain, trial = trial }
    if is_suitable(tried_by(job)) then
      redis.call('LREM', retries_key(queue), 1, item)
      add_entry(job, nonce)
      return deliver(queue, worker, 1)
    end
  end
  return {}
end

function operations.lease(queue, toolchain, worker, count, lease_ms, gave_up, nonce)
  if redis.call('EXISTS', stream_key(queue)) == 0 then return {} end
  go_on_when_full()
  requeue_expired(queue, lease_ms, gave_up, nonce)
  if is_reserved(worker, queue) then return {} end
  local leases = deliver(queue, worker, 1)
  if #leases > 0 then return leases end
  if redis.call('EXISTS', last_chances_key(queue)) == 1 then
    return deliver_last_chance(queue, toolchain, worker, nonce)
  end
  leases = deliver_retry(queue, toolchain, worker, nonce, function(tried) return not tried[worker] end)
  if #leases > 0 then return leases end
  feed(queue, toolchain, tonumber(count), nonce)
  leases = deliver(queue, worker, count)
  if #leases > 0 or redis.call('EXISTS', retries_key(queue)) == 0 then return leases end
  -- It gets its own errors back last, and only if there is no other worker to try them.
  local workers = list_workers_of(queue)
  return deliver_retry(queue, toolchain, worker, nonce,
    function(tried) return not has_untried(workers, tried) end)
end

-- Returns the tokens that are no longer good.
function operations.renew(worker, ...)
  go_on_when_full()
  if ... then note_time(now_ms()) end
  local lost = {}
  for _, token in ipairs({ ... }) do
    local job = find_leased(token)
    if job then
      redis.call('XCLAIM', stream_key(job.queue), GROUP, worker, 0, job.id, 'JUSTID')
    else
      lost[#lost + 1] = token
    end
  end
  return lost
end

-- Hands back all that a worker holds, including jobs that never reached it.
function operations.release_all(worker, nonce)
  go_on_when_full()
  for _, job in ipairs(jobs_held_by(worker, 100000)) do
    remove_entry(job)
    requeue(job, nonce, true)
  end
  redis.call('DEL', queues_key(worker), reserved_key(worker))
end

-- `columns` gathers, by key, what a batch needs to know of each column and adds to it.
local function record(job, action, result, columns)
  local key = column_key(job.run, job.toolchain)
  local column = columns[key] or
    { job = job, done = 0, now = now_ms(), fingerprint = redis.call('HGET', key, 'fingerprint') }
  columns[key], column.done = column, column.done + 1
  redis.call('HSET', results_key(job.run, job.toolchain), job.trial, result)
  if action == 'cache' then
    redis.call('HSET', cache_key(column.fingerprint), job.trial, result)
    note_use(column.fingerprint, job.trial, column.now)
  elseif action == 'record' then
    -- What an earlier run cached has just failed to repeat.
    forget_cached(column.fingerprint, job.trial)
  end
end

-- Takes, for each lease, its token, what to do ('release', 'retry', 'record' or 'cache'), a Result,
-- and that result's verdict, bound of duration and milliseconds. Returns the lost tokens.
function operations.complete(nonce, ...)
  go_on_when_full()
  local ends, lost, columns, counts = { ... }, {}, {}, {}
  local function count(field, amount) counts[field] = (counts[field] or 0) + amount end
  for index = 1, #ends, 6 do
    local token, action, result, verdict, bound, milliseconds = unpack(ends, index, index + 5)
    local job = find_leased(token)
    local worker = job and action == 'retry' and holder_of(job)
    if job then remove_entry(job) end
    if not job then
      lost[#lost + 1] = token
    elseif action == 'release' then
      requeue(job, nonce, true)
    elseif action == 'retry' and note_error(job, worker) then
      count('retries|' .. job.toolchain, 1)
      requeue(job, nonce, false)
    else
      record(job, action, result, columns)
      count('jobs|' .. job.toolchain .. '|' .. verdict, 1)
      count('duration|' .. job.toolchain .. '|' .. bound, 1)
      count('milliseconds|' .. job.toolchain, milliseconds)
    end
  end
  for _, column in pairs(columns) do add_done(column.job.run, column.job.toolchain, column.done) end
  for field, amount in pairs(counts) do redis.call('HINCRBY', COUNTERS, field, amount) end
  return lost
end
