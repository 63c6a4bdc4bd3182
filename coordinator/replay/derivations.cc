#include "coordinator/replay/derivations.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <vector>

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

/// One that has lost a blob is derived again, which puts the blob back. Unless `thorough`, it
/// trusts the many small trials of an answer to have their tensors.
Expected<> CheckWhole(const v1::Derived& answer, const BlobStore& blobs, bool thorough) {
  std::vector<std::string> trials = {answer.trial(), answer.glue_trial()};
  for (const v1::Pack& pack : answer.packs().packs()) trials.push_back(pack.trial());
  for (const v1::Part& part : answer.parts().parts()) trials.push_back(part.trial());
  for (const v1::Variant& variant : answer.variants().variants()) {
    TRY(blobs.SizeOf(variant.trial()));
    if (thorough) trials.push_back(variant.trial());
  }
  if (!answer.rewritten().empty()) {
    const auto rewritten = TRY(blobs.ReadMessage<v1::Rewritten>(answer.rewritten()));
    trials.push_back(rewritten.lowered());
    for (const v1::Model& model : rewritten.plan().models()) trials.push_back(model.trial());
    for (const v1::Case& one : rewritten.plan().cases()) {
      if (thorough) trials.insert(trials.end(), {one.trial(), one.extreme_twin().trial()});
    }
  }
  for (const std::string& trial : trials) TRY(CheckTrialIsWhole(trial, blobs));
  return {};
}

std::optional<v1::Derived> ReadAnswer(const fs::path& file) {
  v1::Derived answer;
  if (!answer.ParseFromString(ReadFile(file).value_or("")) ||
      answer.outcome_case() == v1::Derived::OUTCOME_NOT_SET) {
    return std::nullopt;
  }
  return answer;
}

}  // namespace

Expected<> CheckTrialIsWhole(const std::string& trial, const BlobStore& blobs) {
  if (trial.empty()) return {};
  Digests digests;
  AddBlobs(TRY(blobs.ReadMessage<v1::Trial>(trial)), digests);
  for (const std::string& digest : digests) TRY(blobs.SizeOf(digest));
  return {};
}

Eventually<v1::Derived> Derivations::Ask(const v1::Derivation& request) {
  std::string key = request.SerializeAsString();
  if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
  for (const bool for_this_run : {true, false}) {
    if (wanted_.contains(key)) break;
    const fs::path file = FileOf(request, for_this_run);
    // Garbage collection keeps what has been used.
    utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
    std::optional<v1::Derived> answer = ReadAnswer(file);
    if (answer && CheckWhole(*answer, blobs_, losses_ != nullptr && losses_->HasHappened())) {
      return answers_[std::move(key)] = *std::move(answer);
    }
  }
  ++unanswered_;
  wanted_.emplace(std::move(key), request);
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
  const FairSemaphore::Permit permit(GraphChildren(), stop);
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  TRY(WriteFile(scratch.path() / kJobFile, job.SerializeAsString()));
  const Command command{.arguments = {ProgramPath("opgrid-graph"), "derive", blobs_.folder()},
                        .folder = scratch.path(),
                        .memory_limit = HalfOfMemory()};
  std::string last_line;
  const auto attempt = [&] {
    return RunToEnd(command, limits::kModelTime, stop, [&](auto line) { last_line = line; });
  };
  const Expected<Exit> ended = RunUndisturbed(attempt, scratch.path(), last_line, stop);

  // What follows from a crash or a failure may be otherwise in the next run.
  auto& requests = *job.mutable_requests();
  int answered = 0;
  while (auto answer = ReadAnswer(scratch.path() / std::to_string(answered))) {
    // It may share a blob with the trial that it came from, and would be derived for ever.
    if (const Expected<> whole = CheckWhole(*answer, blobs_, /*thorough=*/true); !whole) {
      answer.emplace().set_failure(whole.error().message);
    }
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
  if (const std::string cause = answer.failure() + answer.obstacle(); NamesLostBlob(cause)) {
    if (losses_ != nullptr && losses_->NoteFailure(cause)) return {};
    for_this_run = true;
  }
  const fs::path file = FileOf(request, for_this_run);
  TRY(CreateFolders(file.parent_path()));
  return ReplaceFile(file, answer.SerializeAsString());
}

}  // namespace opgrid
