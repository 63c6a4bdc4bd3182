#include "coordinator/replay/derivations.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/models/limits.h"
#include "shared/planning/graph_child.h"
#include "shared/process/subprocess.h"
#include "shared/results/blob_references.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// One that has lost a blob is derived again, which puts the blob back.
bool IsWhole(const std::string& trial, const BlobStore& blobs) {
  const auto stored = blobs.ReadMessage<v1::Trial>(trial);
  Digests digests;
  if (stored) AddBlobs(*stored, digests);
  return stored && std::ranges::all_of(digests, [&](const auto& each) { return blobs.Has(each); });
}

std::optional<v1::Derived> ReadAnswer(const fs::path& file, const BlobStore& blobs) {
  v1::Derived answer;
  const auto is_gone = [&](const v1::Variant& variant) { return !blobs.Has(variant.trial()); };
  const auto is_whole = [&](const v1::Pack& pack) { return IsWhole(pack.trial(), blobs); };
  if (!answer.ParseFromString(ReadFile(file).value_or("")) ||
      std::ranges::any_of(answer.variants().variants(), is_gone) ||
      !std::ranges::all_of(answer.packs().packs(), is_whole) ||
      answer.outcome_case() == v1::Derived::OUTCOME_NOT_SET ||
      (answer.has_trial() && !IsWhole(answer.trial(), blobs))) {
    return std::nullopt;
  }
  return answer;
}

}  // namespace

Eventually<v1::Derived> Derivations::Ask(const v1::Derivation& request) {
  for (const bool for_this_run : {true, false}) {
    const fs::path file = FileOf(request, for_this_run);
    // Garbage collection keeps what has been used.
    utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
    if (auto answer = ReadAnswer(file, blobs_)) return *std::move(answer);
  }
  wanted_.emplace(request.SerializeAsString(), request);
  return NotYet();
}

Expected<> Derivations::Fulfil(const std::stop_token& stop) {
  v1::DeriveJob job;
  for (auto& [bytes, request] : std::exchange(wanted_, {})) {
    *job.add_requests() = std::move(request);
  }
  while (!job.requests().empty() && !stop.stop_requested()) TRY(RunChild(job, stop));
  return {};
}

Expected<> Derivations::RunChild(v1::DeriveJob& job, const std::stop_token& stop) {
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(fs::temp_directory_path()));
  TRY(WriteFile(scratch.path() / kJobFile, job.SerializeAsString()));
  const Command command{.arguments = {ProgramPath("opgrid-graph"), "derive", blobs_.folder()},
                        .folder = scratch.path(),
                        .memory_limit = HalfOfMemory()};
  std::string last_line;
  const Expected<Exit> ended = RunGraphChild(command, limits::kModelTime, stop, last_line);

  // What follows from a crash or a failure may be otherwise in the next run.
  auto& requests = *job.mutable_requests();
  int answered = 0;
  while (const auto answer = ReadAnswer(scratch.path() / std::to_string(answered), blobs_)) {
    TRY(Keep(requests[answered++], *answer, answer->has_failure() || !job.fatal_ids().empty()));
  }
  requests.DeleteSubrange(0, answered);
  if (requests.empty() || stop.stop_requested()) return {};
  const Exit exit = TRY(ended);

  v1::Derived loss;
  if (exit.cause == Exit::Cause::kLaunch || exit.cause == Exit::Cause::kStatus) {
    loss.set_failure(std::format("opgrid-graph {}: {}", exit.Describe(), Printable(last_line)));
  } else {
    const std::string id = ReadRunningId(scratch.path()).value_or("");
    if (!id.empty() && exit.cause != Exit::Cause::kTimeout &&
        job.mutable_fatal_ids()->emplace(id, DescribeEnd(exit)).second) {
      return {};
    }
    loss.set_obstacle("opgrid-graph " + DescribeEnd(exit));
    loss.set_is_unanswered(true);
  }
  TRY(Keep(requests[0], loss, true));
  requests.DeleteSubrange(0, 1);
  return {};
}

fs::path Derivations::FileOf(const v1::Derivation& request, bool for_this_run) {
  if (program_.empty()) program_ = DigestOfGraphProgram();
  Hasher key;
  key.AddField(program_).AddField(for_this_run ? run_ : "").AddField(request.SerializeAsString());
  return blobs_.folder() / "derived" / key.Finish();
}

Expected<> Derivations::Keep(const v1::Derivation& request, const v1::Derived& answer,
                             bool for_this_run) {
  const fs::path file = FileOf(request, for_this_run);
  TRY(CreateFolders(file.parent_path()));
  return ReplaceFile(file, answer.SerializeAsString());
}

}  // namespace opgrid
