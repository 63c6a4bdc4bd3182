-- Leases and deadlines are on Redis's clock, which may step either way. A step forward looks like
-- an outage, and a step back leaves deadlines in the future.

-- While no coordinator could reach Redis, no worker could be heard. Until a lease period after
-- that, silence therefore proves nothing.
local function is_recovering(now)
  local due, grace = unpack(redis.call('HMGET', PULSE, 'due', 'grace'))
  return now > (tonumber(due) or now) or now < (tonumber(grace) or now)
end

local function keep_pulse(now, lease_ms)
  if now > (tonumber(redis.call('HGET', PULSE, 'due')) or now) then
    redis.call('HSET', PULSE, 'grace', now + lease_ms)
  end
  redis.call('HSET', PULSE, 'due', now + math.max(lease_ms / 2, 2000))
end

local function note_time(now)
  if now > (tonumber(redis.call('HGET', PULSE, 'latest')) or 0) + 100 then
    redis.call('HSET', PULSE, 'latest', now)
  end
end

local function restart_leases(queue)
  local stream = stream_key(queue)
  if redis.call('EXISTS', stream) == 0 then return end
  for _, pending in ipairs(redis.call('XPENDING', stream, GROUP, '-', '+', 1000000)) do
    redis.call('XCLAIM', stream, GROUP, pending[2], 0, pending[1], 'JUSTID')
  end
end

-- After a step back, every lease begins again.
local function follow_clock(now, lease_ms, runs)
  if now > (tonumber(redis.call('HGET', PULSE, 'latest')) or 0) - 1000 then return note_time(now) end
  for _, run in ipairs(runs) do
    for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
      local queue = redis.call('HGET', column_key(run, toolchain), 'queue')
      if queue then restart_leases(queue) end
    end
    redis.call('DEL', stall_key(run))
  end
  redis.call('DEL', STALL)
  redis.call('HSET', PULSE, 'latest', now, 'grace', now + lease_ms)
end

local function limit_worker_deadlines(latest)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', WORKER_DEADLINES, latest + 1000, '+inf')) do
    go_on_when_full()
    redis.call('ZADD', WORKER_DEADLINES, latest, id)
  end
end
