#include "shared/planning/graph_child.h"

#include <unistd.h>

#include <csignal>

#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/process/subprocess.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Half of the machine. Mapped weights count as resident, though the kernel can drop them.
Expected<uint64_t> MemoryLimit(const v1::ModelSource& source, const BlobStore& blobs) {
  uint64_t limit = HalfOfMemory();
  for (const v1::ExternalFile& file : source.external_files()) {
    std::error_code error;
    const uint64_t size = fs::file_size(TRY(blobs.PathOf(file.digest())), error);
    if (!error) limit += size;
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

uint64_t HalfOfMemory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2; }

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

bool WasInterrupted(const Exit& exit) {
  return exit.cause == Exit::Cause::kStopped ||
         (exit.cause == Exit::Cause::kSignal &&
          (exit.code == SIGINT || exit.code == SIGTERM || exit.code == SIGHUP));
}

Expected<v1::ShardOutcome> ShardInChild(v1::ShardJob job, const BlobStore& blobs,
                                        const std::stop_token& stop) {
  std::error_code no_temporary_folder;
  const ScratchFolder scratch =
      TRY(ScratchFolder::CreateIn(fs::temp_directory_path(no_temporary_folder)));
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
    const Exit exit = TRY(RunToEnd(command, left, stop, [&](auto line) { last_line = line; }));
    if (exit.Succeeded()) {
      v1::ShardOutcome outcome;
      if (outcome.ParseFromString(TRY(ReadFile(scratch.path() / kOutcomeFile)))) return outcome;
      return Failed("opgrid-graph left a damaged outcome");
    }
    if (WasInterrupted(exit) || stop.stop_requested()) return Failed("sharding was stopped");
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
