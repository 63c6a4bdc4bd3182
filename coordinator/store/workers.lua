-- The workers that have been heard from within a lease period.

-- Returns 1 if the worker is new or its offers have changed.
function operations.register_worker(id, worker, duration_ms)
  local changed = redis.call('HGET', WORKERS, id) ~= worker
  if changed then redis.call('HSET', WORKERS, id, worker) end
  redis.call('ZADD', WORKER_DEADLINES, now_ms() + duration_ms, id)
  return changed and 1 or 0
end

function operations.remove_worker(id)
  redis.call('HDEL', WORKERS, id)
  redis.call('ZREM', WORKER_DEADLINES, id)
end

function operations.list_workers()
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', WORKER_DEADLINES, '-inf', now_ms())) do
    operations.remove_worker(id)
  end
  return redis.call('HVALS', WORKERS)
end
