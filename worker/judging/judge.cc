#include "worker/judging/judge.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/compare/all_samples.h"
#include "shared/compare/outputs.h"
#include "shared/models/input_shapes.h"
#include "shared/results/precision.h"
#include "shared/results/samples.h"
#include "shared/results/shortage.h"
#include "shared/results/verdict.h"
#include "worker/judging/branches.h"
#include "worker/judging/machine_watch.h"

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

Expected<std::vector<v1::NamedValue>> MoveAll(std::vector<v1::NamedValue> values,
                                              const DataLoader& move) {
  for (v1::NamedValue& named : values) TRY(MoveTensors(*named.mutable_value(), move));
  return values;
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
  if (context.toolchain.recipe().fixed_shapes) TRY(DeclareInputShapes(trial, folder / task.model));
  if (!context.toolchain.HasAdapter()) return task;

  int files = 0;
  const auto copy = [&](const std::string& digest) -> Expected<std::string> {
    std::string name = unused_name(std::format("input_{}.bin", files++));
    TRY(context.blobs.CopyTo(digest, folder / name));
    return name;
  };
  task.inputs = TRY(MoveAll({std::from_range, trial.inputs()}, copy));
  // A board runs one sample at a time.
  if (!context.toolchain.RunsOnBoard()) {
    for (const v1::Sample& sample : trial.more_samples())
      task.more_inputs.push_back(TRY(MoveAll({std::from_range, sample.inputs()}, copy)));
  }
  if (!trial.calibration().empty() && IsQuantised(context.toolchain.Abilities().precision())) {
    for (const v1::Sample& sample : trial.calibration())
      task.calibration.push_back(TRY(MoveAll({std::from_range, sample.inputs()}, copy)));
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
  const std::string& source = context.toolchain.recipe().numbers_from;
  if (difference.verdict == v1::VERDICT_MISMATCH && !source.empty())
    result.add_warnings("the numbers are from " + source);
  const auto store = [&](const std::string& file) {
    return context.blobs.PutFile(task.folder / file);
  };
  for (v1::NamedValue& output : TRY(MoveAll(comparison.wrong, store)))
    *result.add_outputs() = std::move(output);
  if (!task.trial.keep_outputs()) return {};
  v1::SampleOutputs& kept = *result.add_kept();
  kept.set_name(task.trial.sample_name());
  for (v1::NamedValue& output : TRY(MoveAll(answer.outputs, store)))
    *kept.add_values() = std::move(output);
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

/// Keeps a result out of the cache if the machine may be its cause.
void NoteShortage(const MachineWatch& machine, const Answer& answer, v1::Result& result) {
  const auto passes = [](const v1::Result& each) { return each.verdict() == v1::VERDICT_PASS; };
  if (result.transient() || (passes(result) && std::ranges::all_of(result.branches(), passes))) {
    return;
  }
  const std::string measured = result.board().empty() ? machine.FindShortage() : "";
  if (!measured.empty()) result.add_warnings(measured);
  result.set_transient(!measured.empty() || SpeaksOfShortage(result.message()) ||
                       SpeaksOfShortage(answer.log));
}

/// One result for each sample that the toolchain has run, which is at least the first.
Expected<std::vector<v1::Result>> RunOnce(const JudgeContext& context, Runner& runner,
                                          const v1::Trial& trial, const std::stop_token& stop) {
  const Tunables& tunables = context.toolchain.recipe().tunables;
  TRY(CheckToolOptions(trial.options(), tunables));
  const ScratchFolder folder = TRY(ScratchFolder::CreateIn(context.scratch));
  const Task task = TRY(LayOut(context, trial, folder.path()));
  const MachineWatch machine(folder.path());
  Answer answer = TRY(runner.Run(task, stop));
  if (context.toolchain.HasAdapter() && FailedForRoom(answer)) {
    return Full("the tool found no space left on its disk");
  }
  if (answer.more_outputs.size() > task.more_inputs.size())
    return Failed("the adapter gave outputs for more samples than it got");
  const v1::Result said = answer.result;
  TRY(trial.branches().empty() ? JudgeAnswer(context, task, answer)
                               : JudgeBranches(context, task, answer));
  std::vector results = {std::move(answer.result)};
  for (std::vector<v1::NamedValue>& outputs : answer.more_outputs) {
    Answer own{.result = said, .outputs = std::move(outputs), .doubt = answer.doubt};
    const v1::Trial one = OnOneSample(trial, results.size());
    TRY(JudgeAnswer(context, {.folder = task.folder, .trial = one}, own));
    results.push_back(std::move(own.result));
  }
  const std::string log = answer.log.empty() ? "" : TRY(context.blobs.Put(answer.log));
  for (v1::Result& result : results) {
    // The folder's name is random, and would make equal causes look different.
    result.set_message(absl::StrReplaceAll(result.message(), {{folder.path().native() + "/", ""}}));
    if (IsFinding(result.verdict()))
      *result.mutable_advice() = FindAdvice(answer.log + result.message(), tunables);
    result.set_log(log);
    NoteShortage(machine, answer, result);
  }
  return results;
}

Expected<v1::Result> Try(const JudgeContext& context, Runner& runner, const v1::Trial& trial,
                         const std::stop_token& stop) {
  std::vector<v1::Result> results = TRY(RunOnce(context, runner, trial, stop));
  // One at a time shows which sample the tool fails on.
  std::optional<v1::Result> together;
  if (CountJudged(trial) > 1 && results[0].stage() == v1::STAGE_RUN &&
      IsFinding(results[0].verdict()) && results[0].verdict() != v1::VERDICT_TIMEOUT) {
    together = results[0];
    results = TRY(RunOnce(context, runner, OnOneSample(trial, 0), stop));
  }
  // An adapter that runs only the first sample gets each of the others as a request of its own.
  while (results.size() < CountJudged(trial) && results.back().stage() == v1::STAGE_COMPARE)
    results.append_range(TRY(RunOnce(context, runner, OnOneSample(trial, results.size()), stop)));
  if (together && results.back().stage() == v1::STAGE_COMPARE) return *together;
  v1::Result merged = MergeSamples(trial, std::move(results));
  if (IsQuantised(context.toolchain.Abilities().precision()) && !trial.calibration().empty() &&
      merged.has_samples() && merged.samples().calibrated() == 0) {
    merged.add_warnings("the adapter has not used the samples for calibration");
  }
  return merged;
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
