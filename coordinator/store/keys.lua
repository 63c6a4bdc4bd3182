-- Everything that opgrid keeps in Redis. The other files add operations, each of them atomic.
-- Redis has no rollback, so an operation checks first and writes afterwards.

local operations = {}

local FORMAT = 'opgrid:format'
local FARM_ID = 'opgrid:farm' -- random; the blob folder has a file of that name
local RUNS = 'opgrid:runs' -- sorted set: every run, in the order of submission; see create_run
local UNFINISHED = 'opgrid:unfinished' -- sorted set: likewise
local SUITES = 'opgrid:suites' -- hash: name -> the complete run that was submitted last
local NOTICES = 'opgrid:notices' -- sorted set: ended runs for the webhook, by the time of the next try
local WORKERS = 'opgrid:workers' -- hash: id -> Worker
local WORKER_DEADLINES = 'opgrid:worker-deadlines' -- sorted set
local OFFERS = 'opgrid:offers' -- hash: worker -> digest of its offers, and '' -> their version
local SERVING = 'opgrid:serving' -- hash: worker -> the queues that it is ready for, with spaces
local PULSE = 'opgrid:pulse' -- hash: the times `due`, `grace` and `latest`; see clock.lua
local BLOB_FOLDER = 'opgrid:blob-folder' -- random; the blob folder holds the same
local STALL = 'opgrid:hindrance' -- what holds up every run; it expires
local MENDED = 'opgrid:mended' -- the run_id of the Redis under which the queues were last rebuilt
local NEWS = 'opgrid:news' -- channel: 'runs', 'run ID', 'jobs QUEUE', 'worker ID' or 'offers'

-- Hash: retries|TOOLCHAIN, cache_hits|TOOLCHAIN, jobs|TOOLCHAIN|VERDICT, milliseconds|TOOLCHAIN and
-- duration|TOOLCHAIN|BOUND, since the farm began.
local COUNTERS = 'opgrid:counters'

-- Hash: run (a Run), submitted, ended, cancelled, and the digests submission, plan and report.
local function run_key(run) return 'opgrid:run:' .. run end

-- The coordinator that drives the run. It expires.
local function driver_key(run) return run_key(run) .. ':driver' end

-- What holds up this run. It expires.
local function stall_key(run) return run_key(run) .. ':hindrance' end

-- The rest of a run's keys go when it ends, since its report then holds everything.

-- Set: the toolchains that have a column.
local function columns_key(run) return run_key(run) .. ':columns' end

-- Hash: offer (an Offer), fingerprint, queue, abandoned, the counts jobs, done and cached, and the
-- times waiting_since (no waiting job is older) and progressed (its last result). Also, as in
-- ToolchainProgress, restarts, disagreement, rechecked, stale and activity.
local function column_key(run, toolchain) return run_key(run) .. ':column:' .. toolchain end

-- Hash: trial -> Result, or '' while the job is outstanding.
local function results_key(run, toolchain) return run_key(run) .. ':results:' .. toolchain end

-- List: the trials that have not reached the stream yet.
local function waiting_key(run, toolchain) return run_key(run) .. ':waiting:' .. toolchain end

-- Hash: trial -> the cached Result, for those that are run again to check the cache.
local function rechecks_key(run, toolchain) return run_key(run) .. ':rechecks:' .. toolchain end

-- Hash: trial -> the failed attempts that count against it, 'lost ' .. trial -> expired leases, and
-- 'by ' .. trial -> the workers that gave it an error, with spaces.
local function failures_key(run, toolchain) return run_key(run) .. ':failures:' .. toolchain end

-- A queue serves one fingerprint of one toolchain in one pool.

-- Stream: an entry for each attempt. A lease is a pending entry of its consumer group.
local function stream_key(queue) return 'opgrid:queue:' .. queue end

-- List: the runs that have jobs waiting, in the order of their turns.
local function turns_key(queue) return stream_key(queue) .. ':turns' end

-- List: 'RUN TRIAL' of the jobs whose last attempt waits for a worker with nothing else to do.
local function last_chances_key(queue) return stream_key(queue) .. ':last-chances' end

-- List: likewise, of the jobs that wait for another worker than those that gave them an error.
local function retries_key(queue) return stream_key(queue) .. ':retries' end

-- A worker's keys expire, since it may never be heard from again.
local WORKER_KEY_SECONDS = 86400

-- Set: the queues that it has leased from.
local function queues_key(worker) return 'opgrid:worker:' .. worker .. ':queues' end

-- The queue whose last chance it is being cleared for, or '' while it runs one.
local function reserved_key(worker) return 'opgrid:worker:' .. worker .. ':reserved' end

-- List: pairs of a failures key and a trial, for the jobs that its silence was blamed on.
local function accused_key(worker) return 'opgrid:worker:' .. worker .. ':accused' end

-- Hash: trial -> Result.
local function cache_key(fingerprint) return 'opgrid:cache:' .. fingerprint end

-- Sorted set: the same trials, by the time of their last use.
local function uses_key(fingerprint) return 'opgrid:uses:' .. fingerprint end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Coordinators also poll, so a Redis user that may not publish loses only time.
local function announce(topic) redis.pcall('PUBLISH', NEWS, topic) end

-- A full Redis refuses a script's first write only, and never a deletion. New work is thus turned
-- away whole, while an operation that begins with this goes through: finishing is what frees memory.
local function go_on_when_full() redis.call('DEL', 'opgrid:nothing') end

function operations.format(ours)
  if redis.call('EXISTS', FORMAT) == 0 then redis.call('SET', FORMAT, ours) end
  return redis.call('GET', FORMAT)
end
