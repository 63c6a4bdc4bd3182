-- The workers that have been heard from within a lease period.

local function note_new_offers(worker)
  redis.call('HSET', OFFERS, '', redis.sha1hex(table.concat(redis.call('TIME')) .. worker))
  announce('offers')
  announce('worker ' .. worker)
end

-- `offers` is a digest of the part of `worker` that runs depend on.
function operations.register_worker(id, worker, offers, queues, duration_ms)
  go_on_when_full()
  -- The deadline comes first and goes last, so that even a torn record leaves no immortal worker.
  redis.call('ZADD', WORKER_DEADLINES, now_ms() + duration_ms, id)
  if redis.call('HGET', WORKERS, id) ~= worker then redis.call('HSET', WORKERS, id, worker) end
  if redis.call('HGET', SERVING, id) ~= queues then redis.call('HSET', SERVING, id, queues) end
  pardon(id)
  if redis.call('HGET', OFFERS, id) == offers then return end
  redis.call('HSET', OFFERS, id, offers)
  note_new_offers(id)
end

function operations.remove_worker(id)
  redis.call('HDEL', OFFERS, id)
  redis.call('HDEL', SERVING, id)
  redis.call('HDEL', WORKERS, id)
  redis.call('ZREM', WORKER_DEADLINES, id)
  note_new_offers(id)
end

local function forget_silent_workers()
  local now = now_ms()
  if is_recovering(now) then return end
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', WORKER_DEADLINES, '-inf', now)) do
    operations.remove_worker(id)
  end
end

function operations.list_workers()
  forget_silent_workers()
  return redis.call('HVALS', WORKERS)
end

-- Returns the version of the offers and, unless the caller knows that one, the workers.
function operations.list_offers(known_version)
  forget_silent_workers()
  local version = redis.call('HGET', OFFERS, '') or ''
  return { version, version ~= known_version and redis.call('HVALS', WORKERS) }
end

-- Returns the toolchain of each job that the worker has leased.
function operations.list_leases(worker)
  local toolchains = {}
  for index, job in ipairs(jobs_held_by(worker, 100000)) do toolchains[index] = job.toolchain end
  return toolchains
end
