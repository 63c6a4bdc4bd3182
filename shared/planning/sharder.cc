#include "shared/planning/sharder.h"

#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/planning/graph_child.h"

namespace opgrid {
namespace {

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

Expected<v1::ShardOutcome> Sharder::Shard(v1::ShardJob& job, const std::stop_token& stop) {
  if (!scratch_) scratch_.emplace(TRY(ScratchFolder::CreateTemporary()));
  const std::filesystem::path& folder = scratch_->path();
  const uint64_t limit = TRY(MemoryLimit(job.source(), blobs_));
  if (std::exchange(memory_limit_, limit) != limit) child_.reset();
  // The outcome will be kept as that of the program on the disk, which an upgrade may replace.
  const std::string program = DigestOfGraphProgram();
  if (std::exchange(program_, program) != program) child_.reset();
  const auto deadline = std::chrono::steady_clock::now() + limits::kModelTime;

  while (job.fatal_ids().size() <= limits::kFatalIds) {
    TRY(WriteFile(folder / kJobFile, job.SerializeAsString()));
    TRY(WriteFile(folder / kRunningFile, ""));
    RemoveTree(folder / kOutcomeFile);
    const Exit exit =
        TRY(RunUndisturbed([&] { return Attempt(deadline, stop); }, folder, last_line_, stop));
    if (exit.Succeeded()) {
      v1::ShardOutcome outcome;
      if (outcome.ParseFromString(TRY(ReadFile(folder / kOutcomeFile)))) return outcome;
      return Failed("opgrid-graph left a damaged outcome");
    }
    if (exit.cause == Exit::Cause::kLaunch || exit.cause == Exit::Cause::kStatus) {
      return Failed("opgrid-graph {}: {}", exit.Describe(), Printable(last_line_));
    }
    const std::string id = TRY(ReadRunningId(folder));
    if (id.empty() || exit.cause == Exit::Cause::kTimeout) {
      return Unusable("sharding " + DescribeEnd(exit));
    }
    (*job.mutable_fatal_ids())[id] = DescribeEnd(exit);
  }
  return Unusable(std::format("it is past the limit of {} configurations that crash the reference",
                              limits::kFatalIds));
}

Expected<Exit> Sharder::Attempt(std::chrono::steady_clock::time_point deadline,
                                const std::stop_token& stop) {
  if (!child_) {
    child_ =
        TRY(Subprocess::Start({.arguments = {ProgramPath("opgrid-graph"), "shard", blobs_.folder()},
                               .folder = scratch_->path(),
                               .memory_limit = memory_limit_}));
  }
  last_line_.clear();
  child_->Send("\n");
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  const std::optional<Exit> exit = child_->ReadLines(left, stop, [this](std::string_view line) {
    last_line_ = line;
    return !line.ends_with(kJobDone);
  });
  if (exit) child_.reset();
  return exit.value_or(Exit());
}

}  // namespace opgrid
