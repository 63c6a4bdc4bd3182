-- Jobs, from being queued to having a result.

local GROUP = 'workers'

local function to_job(queue, entry)
  local fields = entry[2]
  return {
    queue = queue, id = entry[1], run = fields[2], toolchain = fields[4], trial = fields[6],
    nonce = fields[8],
  }
end

local function ensure_stream(queue)
  if redis.call('EXISTS', stream_key(queue)) == 0 then
    redis.call('XGROUP', 'CREATE', stream_key(queue), GROUP, '0', 'MKSTREAM')
  end
end

local function add_entry(job, nonce)
  redis.call('XADD', stream_key(job.queue), '*', 'run', job.run, 'toolchain', job.toolchain,
    'trial', job.trial, 'nonce', nonce)
end

local function remove_entry(job)
  redis.call('XACK', stream_key(job.queue), GROUP, job.id)
  redis.call('XDEL', stream_key(job.queue), job.id)
end

-- `push` is LPUSH or RPUSH.
local function add_waiting(queue, run, toolchain, push, trials)
  if redis.call(push, waiting_key(run, toolchain), unpack(trials)) > #trials then return end
  redis.call('RPUSH', turns_key(queue), run)
  redis.call('HSET', column_key(run, toolchain), 'waiting_since', now_ms())
end

-- Counts results that have been written to a column.
local function add_done(run, toolchain, count)
  local column = column_key(run, toolchain)
  redis.call('HSET', column, 'progressed', now_ms())
  local done = redis.call('HINCRBY', column, 'done', count)
  if done == tonumber(redis.call('HGET', column, 'jobs')) then announce('run ' .. run) end
end

local function remove_last_chances(queue, run)
  local last_chances = last_chances_key(queue)
  for _, item in ipairs(redis.call('LRANGE', last_chances, 0, -1)) do
    if string.match(item, '^%S+') == run then redis.call('LREM', last_chances, 1, item) end
  end
end

-- Takes a column's jobs off the queue, leased ones included.
local function withdraw(run, toolchain)
  local queue, jobs, done =
    unpack(redis.call('HMGET', column_key(run, toolchain), 'queue', 'jobs', 'done'))
  if not queue then return end
  if jobs ~= done then
    redis.call('UNLINK', waiting_key(run, toolchain))
    redis.call('LREM', turns_key(queue), 0, run)
    for _, entry in ipairs(redis.call('XRANGE', stream_key(queue), '-', '+')) do
      local job = to_job(queue, entry)
      if job.run == run then remove_entry(job) end
    end
    remove_last_chances(queue, run)
  end
  if redis.call('XLEN', stream_key(queue)) == 0 and
      redis.call('EXISTS', turns_key(queue), last_chances_key(queue)) == 0 then
    redis.call('DEL', stream_key(queue))
  end
end

local function note_use(fingerprint, trial, now)
  redis.call('ZADD', uses_key(fingerprint), now, trial)
end

local function forget_cached(fingerprint, trial)
  redis.call('HDEL', cache_key(fingerprint), trial)
  redis.call('ZREM', uses_key(fingerprint), trial)
end

function operations.peek_cache(fingerprint, trial)
  return redis.call('HGET', cache_key(fingerprint), trial)
end

-- Trials that the column already has are passed over. `cached_mark` is a serialised Result, which
-- protobuf merges into the one that it is appended to; empty turns the cache off.
function operations.enqueue(run, toolchain, cached_mark, ...)
  local column, results = column_key(run, toolchain), results_key(run, toolchain)
  local queue, fingerprint, abandoned =
    unpack(redis.call('HMGET', column, 'queue', 'fingerprint', 'abandoned'))
  if not queue or abandoned then return end

  local fresh, cached, now = {}, 0, now_ms()
  for _, trial in ipairs({ ... }) do
    -- Looking first lets a full Redis be asked for what it has already.
    if redis.call('HEXISTS', results, trial) == 0 then
      local result = cached_mark ~= '' and redis.call('HGET', cache_key(fingerprint), trial)
      redis.call('HSET', results, trial, result and result .. cached_mark or '')
      if result then note_use(fingerprint, trial, now) end
      if result then cached = cached + 1 else fresh[#fresh + 1] = trial end
    end
  end
  if #fresh + cached == 0 then return end
  redis.call('HINCRBY', column, 'jobs', #fresh + cached)
  redis.call('HINCRBY', column, 'done', cached)
  redis.call('HINCRBY', column, 'cached', cached)
  redis.call('HINCRBY', COUNTERS, 'cache_hits|' .. toolchain, cached)
  if #fresh == 0 then return end
  add_waiting(queue, run, toolchain, 'RPUSH', fresh)
  ensure_stream(queue)
  announce('jobs ' .. queue)
end

-- Runs take turns, an equal share each, so that a small run is not stuck behind a large one.
local function feed(queue, toolchain, count, nonce)
  local turns = turns_key(queue)
  while count > 0 do
    local runs = redis.call('LLEN', turns)
    if runs == 0 then return end
    local run = redis.call('LPOP', turns)
    local waiting = waiting_key(run, toolchain)
    local job = { queue = queue, run = run, toolchain = toolchain }
    local share = math.max(1, math.floor(count / runs))
    for _, trial in ipairs(redis.call('LPOP', waiting, share) or {}) do
      job.trial, count = trial, count - 1
      add_entry(job, nonce)
    end
    if redis.call('EXISTS', waiting) == 1 then redis.call('RPUSH', turns, run) end
  end
end
