-- Everything that opgrid keeps in Redis. The other files add operations, each of them atomic.
-- Redis has no rollback, so an operation checks first and writes afterwards.

local operations = {}

local FORMAT = 'opgrid:format'
local RUNS = 'opgrid:runs' -- sorted set: every run, by the time of its submission
local UNFINISHED = 'opgrid:unfinished' -- sorted set: likewise
local SUITES = 'opgrid:suites' -- hash: name -> the complete run that was submitted last
local WORKERS = 'opgrid:workers' -- hash: id -> Worker
local WORKER_DEADLINES = 'opgrid:worker-deadlines' -- sorted set

-- Hash: run (a Run), submitted, ended, cancelled, and the digests submission, plan and report.
local function run_key(run) return 'opgrid:run:' .. run end

-- The coordinator that drives the run. It expires.
local function driver_key(run) return run_key(run) .. ':driver' end

-- The rest of a run's keys go when it ends, since its report then holds everything.

-- Set: the toolchains that have a column.
local function columns_key(run) return run_key(run) .. ':columns' end

-- Hash: offer (an Offer), fingerprint, queue, abandoned, and the counts jobs, done and cached.
local function column_key(run, toolchain) return run_key(run) .. ':column:' .. toolchain end

-- Hash: trial -> Result, or '' while the job is outstanding.
local function results_key(run, toolchain) return run_key(run) .. ':results:' .. toolchain end

-- List: the trials that have not reached the stream yet.
local function waiting_key(run, toolchain) return run_key(run) .. ':waiting:' .. toolchain end

-- A queue serves one fingerprint of one toolchain in one pool.

-- Stream: an entry for each attempt. A lease is a pending entry of its consumer group.
local function stream_key(queue) return 'opgrid:queue:' .. queue end

-- List: the runs that have jobs waiting, in the order of their turns.
local function turns_key(queue) return stream_key(queue) .. ':turns' end

-- Hash: trial -> Result.
local function cache_key(fingerprint) return 'opgrid:cache:' .. fingerprint end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

function operations.format(ours)
  redis.call('SET', FORMAT, ours, 'NX')
  return redis.call('GET', FORMAT)
end
