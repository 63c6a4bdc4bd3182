-- One toolchain's part of an unfinished run.

function operations.pin(run, toolchain, offer, fingerprint, queue)
  local column = column_key(run, toolchain)
  if not is_unfinished(run) then return end
  if redis.call('EXISTS', column) == 0 then
    redis.call('HSET', column, 'offer', offer, 'fingerprint', fingerprint, 'queue', queue)
  end
  redis.call('SADD', columns_key(run), toolchain)
end

function operations.abandon(run, toolchain, reason)
  if not is_unfinished(run) then return end
  go_on_when_full()
  redis.call('HSETNX', column_key(run, toolchain), 'abandoned', reason)
  redis.call('SADD', columns_key(run), toolchain)
  withdraw(run, toolchain)
end

-- Begins the column again under another fingerprint, unless someone has done so already.
function operations.restart_column(run, toolchain, old_fingerprint, offer, fingerprint, queue)
  local column = column_key(run, toolchain)
  local pinned, abandoned = unpack(redis.call('HMGET', column, 'fingerprint', 'abandoned'))
  if pinned ~= old_fingerprint or abandoned then return end
  go_on_when_full()
  withdraw(run, toolchain)
  redis.call('UNLINK', results_key(run, toolchain), failures_key(run, toolchain),
    rechecks_key(run, toolchain))
  redis.call('HDEL', column, 'jobs', 'done', 'cached', 'rechecked', 'stale', 'disagreement',
    'activity')
  redis.call('HSET', column, 'offer', offer, 'fingerprint', fingerprint, 'queue', queue)
  redis.call('HINCRBY', column, 'restarts', 1)
end

-- `field` is 'activity', 'disagreement' or 'stale'.
function operations.annotate_column(run, toolchain, field, value)
  local column = column_key(run, toolchain)
  if redis.call('EXISTS', column) == 1 then redis.call('HSET', column, field, value) end
end

-- Takes results out of the column and the cache, so that they are run again when they are asked for.
function operations.forget_results(run, toolchain, cached_mark, ...)
  local column, results = column_key(run, toolchain), results_key(run, toolchain)
  local fingerprint = redis.call('HGET', column, 'fingerprint')
  if not fingerprint then return end
  go_on_when_full()
  for _, trial in ipairs({ ... }) do
    local result = redis.call('HGET', results, trial)
    if result and result ~= '' then
      redis.call('HDEL', results, trial)
      redis.call('HDEL', failures_key(run, toolchain), trial, 'by ' .. trial)
      forget_cached(fingerprint, trial)
      redis.call('HINCRBY', column, 'jobs', -1)
      redis.call('HINCRBY', column, 'done', -1)
      if string.sub(result, -#cached_mark) == cached_mark then
        redis.call('HINCRBY', column, 'cached', -1)
      end
    end
  end
end
