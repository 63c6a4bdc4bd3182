-- A script is atomic, but its record in the append-only file is not. If a power cut tears that
-- record, Redis may later replay the first half of it. So after each restart of Redis, the queues
-- and counts are rebuilt from what cannot be half true: the columns' results.

-- Returns pairs of a run and a toolchain, unless they were mended since `server` started.
function operations.list_unmended(server)
  local columns = {}
  if redis.call('GET', MENDED) == server then return columns end
  for _, run in ipairs(redis.call('ZRANGE', UNFINISHED, 0, -1)) do
    for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
      columns[#columns + 1] = { run, toolchain }
    end
  end
  return columns
end

function operations.note_mended(server)
  go_on_when_full()
  redis.call('SET', MENDED, server)
end

-- Returns the set of the trials that have no result.
local function recount(run, toolchain)
  local results = redis.call('HGETALL', results_key(run, toolchain))
  local outstanding, done = {}, 0
  for index = 1, #results, 2 do
    if results[index + 1] == '' then outstanding[results[index]] = true else done = done + 1 end
  end
  redis.call('HSET', column_key(run, toolchain), 'jobs', #results / 2, 'done', done)
  return outstanding
end

-- Takes the leased trials out of `unplaced`, and the run's other entries off the queue.
local function keep_leases(queue, run, unplaced)
  local stream = stream_key(queue)
  for _, entry in ipairs(redis.call('XRANGE', stream, '-', '+')) do
    local job = to_job(queue, entry)
    if job.run == run then
      if unplaced[job.trial] and #redis.call('XPENDING', stream, GROUP, job.id, job.id, 1) == 1 then
        unplaced[job.trial] = nil
      else
        remove_entry(job)
      end
    end
  end
  remove_retries(queue, run)
end

-- Likewise for the waiting trials, which keep their order.
local function keep_waiting(queue, run, toolchain, unplaced)
  local waiting, some = redis.call('LRANGE', waiting_key(run, toolchain), 0, -1), {}
  redis.call('UNLINK', waiting_key(run, toolchain))
  redis.call('LREM', turns_key(queue), 0, run)
  for index, trial in ipairs(waiting) do
    if unplaced[trial] then some[#some + 1] = trial end
    unplaced[trial] = nil
    if #some == 1000 or (index == #waiting and #some > 0) then
      add_waiting(queue, run, toolchain, 'RPUSH', some)
      some = {}
    end
  end
end

function operations.mend(run, toolchain, nonce)
  local queue, abandoned =
    unpack(redis.call('HMGET', column_key(run, toolchain), 'queue', 'abandoned'))
  if not queue or abandoned then return end
  go_on_when_full()
  ensure_stream(queue)
  local unplaced = recount(run, toolchain)
  keep_leases(queue, run, unplaced)
  keep_waiting(queue, run, toolchain, unplaced)
  for trial in pairs(unplaced) do
    requeue({ queue = queue, run = run, toolchain = toolchain, trial = trial }, nonce, true)
  end
end
