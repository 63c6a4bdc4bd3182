-- What garbage collection needs. It only deletes, so it works when Redis is full.

-- Tells this Redis from another that shares its blob folder.
function operations.farm_id(fresh)
  if redis.call('EXISTS', FARM_ID) == 0 then redis.call('SET', FARM_ID, fresh) end
  return redis.call('GET', FARM_ID)
end

-- Returns 'same', 'new' if Redis knew no folder, 'replaced', or 'in use' if another coordinator is
-- listening, and works with another folder.
function operations.claim_blob_folder(token)
  local known = redis.call('GET', BLOB_FOLDER)
  if known == token then return 'same' end
  if known and redis.call('PUBLISH', NEWS, 'blobs') > 0 then return 'in use' end
  go_on_when_full()
  redis.call('SET', BLOB_FOLDER, token)
  return known and 'replaced' or 'new'
end

function operations.clock() return now_ms() end

-- Returns 1 if the run went. It may have become a baseline since the caller looked.
function operations.delete_run(run)
  if is_unfinished(run) then return 0 end
  for _, baseline in ipairs(redis.call('HVALS', SUITES)) do
    if baseline == run then return 0 end
  end
  redis.call('UNLINK', run_key(run))
  return redis.call('ZREM', RUNS, run)
end

-- One step of a scan. Returns the next cursor, and what follows the prefix in each key.
local function scan_keys(prefix, kind, cursor)
  local page = redis.call('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', 1000, 'TYPE', kind)
  for index, key in ipairs(page[2]) do page[2][index] = string.sub(key, #prefix + 1) end
  return page
end

function operations.scan_fingerprints(cursor) return scan_keys(cache_key(''), 'hash', cursor) end

function operations.scan_queues(cursor) return scan_keys(stream_key(''), 'stream', cursor) end

-- One step through a fingerprint's cache. Returns the next cursor, the results that stay, and how
-- many were last used no later than `cutoff`. Those go, unless `mode` is 'count'.
function operations.expire_results(fingerprint, cutoff, mode, cursor)
  local cache, uses = cache_key(fingerprint), uses_key(fingerprint)
  local page = redis.call('HSCAN', cache, cursor, 'COUNT', 500)
  local staying, expired = {}, 0
  for index = 1, #page[2], 2 do
    local trial = page[2][index]
    local used = redis.call('ZSCORE', uses, trial)
    if used and tonumber(used) <= tonumber(cutoff) then
      expired = expired + 1
      if mode ~= 'count' then forget_cached(fingerprint, trial) end
    else
      staying[#staying + 1] = page[2][index + 1]
    end
  end
  return { page[1], staying, expired }
end

local function is_in_use(queue)
  for _, run in ipairs(redis.call('ZRANGE', UNFINISHED, 0, -1)) do
    for _, toolchain in ipairs(redis.call('SMEMBERS', columns_key(run))) do
      if redis.call('HGET', column_key(run, toolchain), 'queue') == queue then return true end
    end
  end
  return false
end

-- A queue that never runs dry would remember every worker that has ever served it.
function operations.tidy_queue(queue)
  local stream = stream_key(queue)
  if redis.call('EXISTS', stream) == 0 then return end
  if not is_in_use(queue) then
    return redis.call('UNLINK', stream, turns_key(queue), retries_key(queue),
      last_chances_key(queue))
  end
  for _, consumer in ipairs(redis.call('XINFO', 'CONSUMERS', stream, GROUP)) do
    local worker, pending = consumer[2], consumer[4]
    if pending == 0 and redis.call('HEXISTS', WORKERS, worker) == 0 then
      redis.call('XGROUP', 'DELCONSUMER', stream, GROUP, worker)
    end
  end
end
