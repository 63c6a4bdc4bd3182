-- Jobs, from waiting to done. A retry is a new entry, so an entry is exactly one attempt, and its
-- id with its nonce is that attempt's token: a stale worker can neither renew nor complete another.

local GROUP = 'workers'

local function to_job(queue, entry)
  local fields = entry[2]
  return {
    queue = queue, id = entry[1], run = fields[2], toolchain = fields[4], trial = fields[6],
    attempt = tonumber(fields[8]), nonce = fields[10],
  }
end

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

local function add_entry(job, attempt, nonce)
  redis.call('XADD', stream_key(job.queue), '*', 'run', job.run, 'toolchain', job.toolchain,
    'trial', job.trial, 'attempt', attempt, 'nonce', nonce)
end

local function remove_entry(job)
  redis.call('XACK', stream_key(job.queue), GROUP, job.id)
  redis.call('XDEL', stream_key(job.queue), job.id)
end

-- Returns whether the column has nothing outstanding any more.
local function record(job, result)
  local column = column_key(job.run, job.toolchain)
  redis.call('HSET', results_key(job.run, job.toolchain), job.trial, result)
  return redis.call('HINCRBY', column, 'done', 1) == tonumber(redis.call('HGET', column, 'jobs'))
end

-- Takes a column's jobs off the queue, leased ones included.
local function withdraw(run, toolchain)
  local queue = redis.call('HGET', column_key(run, toolchain), 'queue')
  if not queue then return end
  redis.call('UNLINK', waiting_key(run, toolchain))
  redis.call('LREM', turns_key(queue), 0, run)
  for _, entry in ipairs(redis.call('XRANGE', stream_key(queue), '-', '+')) do
    local job = to_job(queue, entry)
    if job.run == run then remove_entry(job) end
  end
  if redis.call('XLEN', stream_key(queue)) + redis.call('LLEN', turns_key(queue)) == 0 then
    redis.call('DEL', stream_key(queue))
  end
end

-- Trials that the column already has are passed over. `cached_mark` is a serialised Result, which
-- protobuf merges into the one that it is appended to; empty turns the cache off.
function operations.enqueue(run, toolchain, cached_mark, ...)
  local column, waiting = column_key(run, toolchain), waiting_key(run, toolchain)
  local queue, fingerprint, abandoned =
    unpack(redis.call('HMGET', column, 'queue', 'fingerprint', 'abandoned'))
  if not queue or abandoned then return end

  local jobs, cached = 0, 0
  for _, trial in ipairs({ ... }) do
    local result = cached_mark ~= '' and redis.call('HGET', cache_key(fingerprint), trial)
    local value = result and result .. cached_mark or ''
    if redis.call('HSETNX', results_key(run, toolchain), trial, value) == 1 then
      jobs = jobs + 1
      if result then
        cached = cached + 1
      elseif redis.call('RPUSH', waiting, trial) == 1 then
        redis.call('RPUSH', turns_key(queue), run)
      end
    end
  end
  redis.call('HINCRBY', column, 'jobs', jobs)
  redis.call('HINCRBY', column, 'done', cached)
  redis.call('HINCRBY', column, 'cached', cached)
  if jobs > cached and redis.call('EXISTS', stream_key(queue)) == 0 then
    redis.call('XGROUP', 'CREATE', stream_key(queue), GROUP, '0', 'MKSTREAM')
  end
end

local function requeue_expired(queue, lease_ms, most_attempts, gave_up, nonce)
  local expired = redis.call('XPENDING', stream_key(queue), GROUP, 'IDLE', lease_ms, '-', '+', 256)
  for _, pending in ipairs(expired) do
    local job = find_entry(queue, pending[1])
    remove_entry(job)
    if job.attempt < most_attempts then
      add_entry(job, job.attempt + 1, nonce)
    else
      record(job, gave_up)
    end
  end
end

-- Runs take turns, one job each, so that a small run is not stuck behind a large one.
local function feed(queue, toolchain, count, nonce)
  for _ = 1, count do
    local run = redis.call('LPOP', turns_key(queue))
    if not run then return end
    local waiting = waiting_key(run, toolchain)
    local trial = redis.call('LPOP', waiting)
    add_entry({ queue = queue, run = run, toolchain = toolchain, trial = trial }, 1, nonce)
    if redis.call('EXISTS', waiting) == 1 then redis.call('RPUSH', turns_key(queue), run) end
  end
end

local function deliver(queue, worker, count)
  local streams = redis.call('XREADGROUP', 'GROUP', GROUP, worker, 'COUNT', count,
    'STREAMS', stream_key(queue), '>')
  local leases = {}
  for index, entry in ipairs(streams and streams[1][2] or {}) do
    local job = to_job(queue, entry)
    leases[index] = { token_of(job), job.trial }
  end
  return leases
end

function operations.lease(queue, toolchain, worker, count, lease_ms, most_attempts, gave_up, nonce)
  if redis.call('EXISTS', stream_key(queue)) == 0 then return {} end
  requeue_expired(queue, lease_ms, tonumber(most_attempts), gave_up, nonce)
  -- A retry goes alone: if it kills its worker again, it takes no batch with it.
  local retry = deliver(queue, worker, 1)
  if #retry > 0 then return retry end
  feed(queue, toolchain, tonumber(count), nonce)
  return deliver(queue, worker, count)
end

-- Returns the tokens that are no longer good.
function operations.renew(worker, ...)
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

-- Takes triples of a token, what to do ('release', 'retry', 'record' or 'cache') and a Result.
-- Returns the lost tokens, whether a job was requeued and whether a column was drained.
function operations.complete(most_attempts, nonce, ...)
  local outcomes, lost, requeued, drained = { ... }, {}, 0, 0
  for index = 1, #outcomes, 3 do
    local token, action, result = unpack(outcomes, index, index + 2)
    local job = find_leased(token)
    if not job then
      lost[#lost + 1] = token
    elseif action == 'release' or (action == 'retry' and job.attempt < tonumber(most_attempts)) then
      add_entry(job, job.attempt + (action == 'retry' and 1 or 0), nonce)
      requeued = 1
    else
      local fingerprint = redis.call('HGET', column_key(job.run, job.toolchain), 'fingerprint')
      if action == 'cache' then
        redis.call('HSET', cache_key(fingerprint), job.trial, result)
      elseif action == 'record' then
        -- What an earlier run cached has just failed to repeat.
        redis.call('HDEL', cache_key(fingerprint), job.trial)
      end
      if record(job, result) then drained = 1 end
    end
    if job then remove_entry(job) end
  end
  return { lost, requeued, drained }
end
