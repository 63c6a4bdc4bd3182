-- What the metrics read. Nothing here writes.

function operations.read_counters() return redis.call('HGETALL', COUNTERS) end

-- Returns a toolchain, its waiting jobs, its leased jobs and the age in milliseconds of the oldest
-- of either, for each queue that an unfinished run is pinned to.
function operations.measure_queues()
  local now, queues = now_ms(), {}
  for _, run in ipairs(redis.call('ZRANGE', UNFINISHED, 0, -1)) do
    for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
      local name, since =
        unpack(redis.call('HMGET', column_key(run, toolchain), 'queue', 'waiting_since'))
      if name then
        local queue = queues[name] or { toolchain = toolchain, waiting = 0, oldest = now }
        local waiting = redis.call('LLEN', waiting_key(run, toolchain))
        queue.waiting = queue.waiting + waiting
        if waiting > 0 then queue.oldest = math.min(queue.oldest, tonumber(since)) end
        queues[name] = queue
      end
    end
  end

  local rows = {}
  for name, queue in pairs(queues) do
    local stream, leased = stream_key(name), 0
    queue.waiting = queue.waiting + redis.call('LLEN', last_chances_key(name)) +
      redis.call('LLEN', retries_key(name))
    local first = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
    if first then
      leased = redis.call('XPENDING', stream, GROUP)[1]
      queue.waiting = queue.waiting + redis.call('XLEN', stream) - leased
      queue.oldest = math.min(queue.oldest, tonumber(string.match(first[1], '^%d+')))
    end
    rows[#rows + 1] = { queue.toolchain, queue.waiting, leased, now - queue.oldest }
  end
  return rows
end

-- Returns pairs of an ended run and its report, in the order of their submission.
function operations.list_reports()
  local reports = {}
  for _, run in ipairs(redis.call('ZRANGE', RUNS, 0, -1)) do
    local report = redis.call('HGET', run_key(run), 'report')
    if report then reports[#reports + 1] = { run, report } end
  end
  return reports
end
