-- Runs that the webhook has yet to tell of. end_run adds them.

-- Returns a run that is due, and hides it from every coordinator for a while.
function operations.claim_notice(duration_ms)
  local now = now_ms()
  local run = redis.call('ZRANGE', NOTICES, '-inf', now, 'BYSCORE', 'LIMIT', 0, 1)[1]
  if not run then return false end
  go_on_when_full()
  redis.call('ZADD', NOTICES, now + duration_ms, run)
  return run
end

function operations.drop_notice(run) redis.call('ZREM', NOTICES, run) end
