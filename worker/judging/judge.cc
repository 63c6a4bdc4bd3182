#include "worker/judging/judge.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/compare/outputs.h"
#include "shared/results/verdict.h"
#include "worker/judging/branches.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// Replaces each tensor's `data` with what `move` makes of it.
Expected<> MoveTensors(v1::Value& value, const DataLoader& move) {
  const auto move_one = [&](v1::Tensor* tensor) -> Expected<> {
    tensor->set_data(TRY(move(tensor->data())));
    return {};
  };
  if (value.has_tensor()) return move_one(value.mutable_tensor());
  if (value.has_map()) {
    TRY(move_one(value.mutable_map()->mutable_keys()));
    return move_one(value.mutable_map()->mutable_values());
  }
  if (!value.has_sequence()) return {};
  for (v1::Value& element : *value.mutable_sequence()->mutable_elements()) {
    TRY(MoveTensors(element, move));
  }
  return {};
}

/// Files are copied, not linked, because some tools rewrite what they are given.
Expected<Task> LayOut(const JudgeContext& context, const v1::Trial& trial, const fs::path& folder) {
  Task task{.folder = folder, .model = "model.onnx", .trial = trial};
  for (const v1::ExternalFile& file : trial.external_files()) {
    if (!StaysInside(file.location())) return Invalid("'{}' leaves its folder", file.location());
    TRY(context.blobs.CopyTo(file.digest(), folder / file.location()));
  }
  const auto unused_name = [&](std::string name) {
    while (fs::exists(folder / name)) name.insert(0, "_");
    return name;
  };
  task.model = unused_name(task.model);
  TRY(context.blobs.CopyTo(trial.model(), folder / task.model));
  if (!context.toolchain.HasAdapter()) return task;

  int files = 0;
  task.inputs.append_range(trial.inputs());
  for (v1::NamedValue& input : task.inputs) {
    TRY(MoveTensors(*input.mutable_value(),
                    [&](const std::string& digest) -> Expected<std::string> {
                      std::string name = unused_name(std::format("input_{}.bin", files++));
                      TRY(context.blobs.CopyTo(digest, folder / name));
                      return name;
                    }));
  }
  return task;
}

Expected<> CheckOutputs(const JudgeContext& context, const Task& task, Answer& answer) {
  OutputComparison comparison = TRY(CompareOutputs(
      task.trial, [&](const std::string& digest) { return context.blobs.Read(digest); },
      answer.outputs, [&](const std::string& file) { return ReadFile(task.folder / file); },
      context.toolchain.Abilities().precision()));
  Difference& difference = comparison.difference;
  if (difference.verdict == v1::VERDICT_MISMATCH && !answer.doubt.empty()) {
    difference.verdict = v1::VERDICT_INCONCLUSIVE;
    difference.message = std::format("{}; {}", answer.doubt, difference.message);
    comparison.wrong.clear();
  }
  v1::Result& result = answer.result;
  result.MergeFrom(ToResult(difference));
  const bool keeps_all = task.trial.keep_outputs() && difference.verdict == v1::VERDICT_PASS;
  for (v1::NamedValue output : keeps_all ? answer.outputs : comparison.wrong) {
    TRY(MoveTensors(*output.mutable_value(), [&](const std::string& file) {
      return context.blobs.PutFile(task.folder / file);
    }));
    *result.add_outputs() = std::move(output);
  }
  return {};
}

void CheckPlacement(const v1::Trial& trial, v1::Result& result) {
  google::protobuf::erase_if(*result.mutable_on_cpu(), [&](const v1::NodeOnCpu& node) {
    return std::ranges::contains(trial.glue(), node.node());
  });
  if (result.verdict() != v1::VERDICT_PASS || result.on_cpu().empty()) return;
  std::set<std::string> reasons;
  for (const v1::NodeOnCpu& node : result.on_cpu()) {
    reasons.insert(std::format("{}: {}", node.op(), node.reason()));
  }
  result.MergeFrom(MakeResult(v1::VERDICT_FALLBACK, Join(reasons, "; ")));
}

bool FailedForRoom(const Answer& answer) {
  constexpr std::string_view kSign = "No space left on device";
  return IsFinding(answer.result.verdict()) &&
         (answer.result.message().contains(kSign) || answer.log.contains(kSign));
}

Expected<v1::Result> Try(const JudgeContext& context, Runner& runner, const v1::Trial& trial,
                         const std::stop_token& stop) {
  const Tunables& tunables = context.toolchain.recipe().tunables;
  TRY(CheckToolOptions(trial.options(), tunables));
  const ScratchFolder folder = TRY(ScratchFolder::CreateIn(context.scratch));
  const Task task = TRY(LayOut(context, trial, folder.path()));
  Answer answer = TRY(runner.Run(task, stop));
  if (context.toolchain.HasAdapter() && FailedForRoom(answer)) {
    return Full("the tool found no space left on its disk");
  }
  TRY(trial.branches().empty() ? JudgeAnswer(context, task, answer)
                               : JudgeBranches(context, task, answer));
  v1::Result& result = answer.result;

  // The folder's name is random, and would make equal causes look different.
  result.set_message(absl::StrReplaceAll(result.message(), {{folder.path().native() + "/", ""}}));
  if (IsFinding(result.verdict()))
    *result.mutable_advice() = FindAdvice(answer.log + result.message(), tunables);
  if (!answer.log.empty()) result.set_log(TRY(context.blobs.Put(answer.log)));
  return std::move(result);
}

}  // namespace

std::unique_ptr<Runner> MakeRunner(const JudgeContext& context) {
  return context.boards == nullptr ? MakeRunner(context.toolchain, context.scratch)
                                   : context.boards->MakeRunner(context);
}

Expected<> JudgeAnswer(const JudgeContext& context, const Task& task, Answer& answer) {
  if (std::exchange(answer.is_judged, true)) return {};
  v1::Result& result = answer.result;
  if (result.verdict() == v1::VERDICT_PASS && result.evidence() != v1::EVIDENCE_COMPILED) {
    TRY(CheckOutputs(context, task, answer));
  }
  CheckPlacement(task.trial, result);
  return {};
}

v1::Result Judge(const JudgeContext& context, Runner& runner, const v1::Trial& trial,
                 const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  Expected<v1::Result> result = Try(context, runner, trial, stop);
  if (!result) {
    v1::Result error = MakeResult(v1::VERDICT_ERROR, result.error().message);
    error.set_transient(result.error().kind == Error::Kind::kUnavailable ||
                        result.error().kind == Error::Kind::kFull);
    return error;
  }
  result->set_seconds(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return *std::move(result);
}

}  // namespace opgrid
