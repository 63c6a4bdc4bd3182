#include "shared/planning/graph_child.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>

#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/process/subprocess.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr int kMostDisturbances = 5;
constexpr size_t kMostChildren = 6;

/// Half of the machine. Mapped weights count as resident, though the kernel can drop them.
Expected<uint64_t> MemoryLimit(const v1::ModelSource& source, const BlobStore& blobs) {
  uint64_t limit = HalfOfMemory();
  for (const v1::ExternalFile& file : source.external_files()) {
    limit += TRY(blobs.SizeOf(file.digest()));
  }
  return limit;
}

v1::ShardOutcome Unusable(std::string_view cause) {
  v1::ShardOutcome outcome;
  outcome.mutable_model()->set_unusable(cause);
  return outcome;
}

}  // namespace

Expected<std::string> ReadRunningId(const fs::path& folder) {
  const std::string running = TRY(ReadFile(folder / kRunningFile));
  return running.substr(0, running.find('\0'));
}

std::string DigestOfGraphProgram() {
  // It is asked for thousands of times, and the program is megabytes long.
  static std::mutex mutex;
  static std::pair<fs::file_time_type, std::string> known;
  const fs::path program = ProgramPath("opgrid-graph");
  std::error_code missing;
  const fs::file_time_type written = fs::last_write_time(program, missing);
  const std::scoped_lock lock(mutex);
  if (known.second.empty() || known.first != written) {
    known = {written, DigestOfFile(program).value_or("missing")};
  }
  return known.second;
}

FairSemaphore& GraphChildren() {
  static FairSemaphore places(kMostChildren);
  return places;
}

uint64_t HalfOfMemory() {
  uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A container's limit, under cgroup v2 and v1. "max" means none.
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) memory = std::min(memory, limit);
  }
  return memory / 2;
}

std::string DescribeEnd(const Exit& exit) {
  if (exit.cause == Exit::Cause::kSignal && exit.code == SIGPROF) {
    return std::format("ran past the limit of {} for one node", FormatDuration(limits::kNodeTime));
  }
  if (exit.cause == Exit::Cause::kTimeout) {
    return std::format("ran past the limit of {} for one model",
                       FormatDuration(limits::kModelTime));
  }
  if (exit.cause == Exit::Cause::kMemory) return "went past the limit of half the machine's memory";
  return exit.Describe();
}

Expected<Exit> RunGraphChild(const Command& command, std::chrono::milliseconds timeout,
                             const std::stop_token& stop, std::string& last_line) {
  // By what the reference was running.
  std::map<std::string, int> disturbances;
  while (true) {
    const Exit exit = TRY(RunToEnd(command, timeout, stop, [&](auto line) { last_line = line; }));
    if (exit.Succeeded()) return exit;
    if (stop.stop_requested()) return Failed("graph work was stopped");
    if (exit.cause == Exit::Cause::kStatus && exit.code == kNoRoomStatus) {
      return Full("{}", Printable(last_line));
    }
    if (!exit.WasDisturbed()) return exit;
    if (++disturbances[ReadRunningId(command.folder).value_or("")] == kMostDisturbances) {
      // That is the kernel, short of memory at the same place each time.
      if (exit.code == SIGKILL) return exit;
      return Failed("opgrid-graph {}", exit.Describe());
    }
    TRY(WriteFile(command.folder / kRunningFile, ""));
  }
}

Expected<v1::ShardOutcome> ShardInChild(v1::ShardJob& job, const BlobStore& blobs,
                                        const std::stop_token& stop) {
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  const Command command{.arguments = {ProgramPath("opgrid-graph"), "shard", blobs.folder()},
                        .folder = scratch.path(),
                        .memory_limit = TRY(MemoryLimit(job.source(), blobs))};
  const auto deadline = std::chrono::steady_clock::now() + limits::kModelTime;

  while (job.fatal_ids().size() <= limits::kFatalIds) {
    TRY(WriteFile(scratch.path() / kJobFile, job.SerializeAsString()));
    TRY(WriteFile(scratch.path() / kRunningFile, ""));
    std::string last_line;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const Exit exit = TRY(RunGraphChild(command, left, stop, last_line));
    if (exit.Succeeded()) {
      v1::ShardOutcome outcome;
      if (outcome.ParseFromString(TRY(ReadFile(scratch.path() / kOutcomeFile)))) return outcome;
      return Failed("opgrid-graph left a damaged outcome");
    }
    if (exit.cause == Exit::Cause::kLaunch || exit.cause == Exit::Cause::kStatus) {
      return Failed("opgrid-graph {}: {}", exit.Describe(), Printable(last_line));
    }
    const std::string id = TRY(ReadRunningId(scratch.path()));
    if (id.empty() || exit.cause == Exit::Cause::kTimeout) {
      return Unusable("sharding " + DescribeEnd(exit));
    }
    (*job.mutable_fatal_ids())[id] = DescribeEnd(exit);
  }
  return Unusable(std::format("it is past the limit of {} configurations that crash the reference",
                              limits::kFatalIds));
}

}  // namespace opgrid
