-- Jobs, from being queued to having a result.

local GROUP = 'workers'
-- With more than these left in a column, its driver learns of results only when it polls.
local FEW_JOBS = 64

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
  if redis.call('HGET', column, 'jobs') - done <= FEW_JOBS then announce('run ' .. run) end
end

local function remove_retries(queue, run)
  for _, list in ipairs({ retries_key(queue), last_chances_key(queue) }) do
    for _, item in ipairs(redis.call('LRANGE', list, 0, -1)) do
      if string.match(item, '^%S+') == run then redis.call('LREM', list, 1, item) end
    end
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
    remove_retries(queue, run)
  end
  if redis.call('XLEN', stream_key(queue)) == 0 and
      redis.call('EXISTS', turns_key(queue), retries_key(queue), last_chances_key(queue)) == 0 then
    redis.call('DEL', stream_key(queue))
  end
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
