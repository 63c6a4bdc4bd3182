-- The cache, which answers a job as it is queued.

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

-- Takes `share` of the hits out, to run them again. A column's first hits lose at least one.
local function draw_rechecks(run, toolchain, share, hits)
  local drawn, lowest, lowest_trial = {}, 2, nil
  for trial in pairs(hits) do
    local draw = tonumber(string.sub(redis.sha1hex(run .. toolchain .. trial), 1, 7), 16) / 16 ^ 7
    if draw < share then drawn[#drawn + 1] = trial end
    if draw < lowest then lowest, lowest_trial = draw, trial end
  end
  local rechecks = rechecks_key(run, toolchain)
  if #drawn == 0 and redis.call('EXISTS', rechecks) == 0 then drawn = { lowest_trial } end
  for _, trial in ipairs(drawn) do
    local is_new = redis.call('HSET', rechecks, trial, hits[trial])
    redis.call('HINCRBY', column_key(run, toolchain), 'rechecked', is_new)
    hits[trial] = nil
  end
end

-- Trials that the column already has are passed over. `cached_mark` is a serialised Result, which
-- protobuf merges into the one that it is appended to; empty turns the cache off.
function operations.enqueue(run, toolchain, cached_mark, recheck, ...)
  local column, results = column_key(run, toolchain), results_key(run, toolchain)
  local queue, fingerprint, abandoned, stale =
    unpack(redis.call('HMGET', column, 'queue', 'fingerprint', 'abandoned', 'stale'))
  if not queue or abandoned then return end

  local new, hits = {}, {}
  for _, trial in ipairs({ ... }) do
    -- Looking first lets a full Redis be asked for what it has already.
    if redis.call('HEXISTS', results, trial) == 0 then
      new[#new + 1] = trial
      if cached_mark ~= '' and not stale then
        hits[trial] = redis.call('HGET', cache_key(fingerprint), trial) or nil
      end
    end
  end
  if #new == 0 then return end
  if tonumber(recheck) > 0 then draw_rechecks(run, toolchain, tonumber(recheck), hits) end

  local fresh, cached, now = {}, 0, now_ms()
  for _, trial in ipairs(new) do
    local hit = hits[trial]
    -- A trial may be listed twice.
    if redis.call('HSETNX', results, trial, hit and hit .. cached_mark or '') == 1 then
      if hit then note_use(fingerprint, trial, now) end
      if hit then cached = cached + 1 else fresh[#fresh + 1] = trial end
    end
  end
  redis.call('HINCRBY', column, 'jobs', #fresh + cached)
  redis.call('HINCRBY', column, 'done', cached)
  redis.call('HINCRBY', column, 'cached', cached)
  redis.call('HINCRBY', COUNTERS, 'cache_hits|' .. toolchain, cached)
  if #fresh == 0 then return end
  add_waiting(queue, run, toolchain, 'RPUSH', fresh)
  ensure_stream(queue)
  announce('jobs ' .. queue)
end

function operations.scan_rechecks(run, toolchain, cursor)
  return redis.call('HSCAN', rechecks_key(run, toolchain), cursor, 'COUNT', 2000)
end

function operations.drop_cache(fingerprint)
  redis.call('UNLINK', cache_key(fingerprint), uses_key(fingerprint))
end
