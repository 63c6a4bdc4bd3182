#include "graph/sharding/shard_model.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "graph/sharding/guess_search.h"
#include "graph/sharding/inputs.h"
#include "graph/sharding/walker.h"
#include "graph/sharding/whole_trial.h"
#include "shared/base/text.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

constexpr size_t kRemarksShown = 3;

std::vector<std::string> WalkNotes(const WalkSummary& summary, const v1::ShardOutcome& outcome,
                                   const Inputs& inputs) {
  std::vector<std::string> notes =
      summary.remarks | std::views::take(kRemarksShown) | std::ranges::to<std::vector>();
  if (summary.remarks.size() > kRemarksShown) {
    notes.push_back(std::format("{} could not run or had no reference",
                                Count(summary.remarks.size() - kRemarksShown, "more node")));
  }
  if (summary.refused > 0 && inputs.GeneratesAny()) {
    notes.emplace_back(
        "no generated inputs let every node run; give real ones with --shape, "
        "--value or --input");
  }
  if (summary.stale > 0) {
    notes.push_back(std::format("ignored {}", Count(summary.stale, "stale recorded shape")));
  }
  const size_t weak = std::ranges::count_if(
      outcome.cases(), [](const v1::Case& each) { return !each.weak().empty(); });
  if (weak > 0) {
    notes.push_back(std::format(
        "{}, with empty, constant or non-finite values{}", Count(weak, "weak case"),
        inputs.GeneratesAny() ? "; real inputs (--input NAME=FILE.npy) may prove more" : ""));
  }
  return notes;
}

void DropCases(v1::ShardOutcome& outcome) {
  outcome.clear_cases();
  for (v1::Node& node : *outcome.mutable_model()->mutable_nodes()) {
    node.clear_group_case_id();
    if (node.has_case_id()) node.set_skipped("only whole models were asked for");
  }
}

Expected<v1::ShardOutcome> Walk(const v1::ShardJob& job, const LoadedModel& model,
                                const Inputs& inputs, const BlobStore& blobs,
                                Reference& reference) {
  const onnx::GraphProto& graph = model.proto.graph();
  Walker walker(model, reference);
  std::optional<CaseRecorder> recorder;
  std::optional<PieceTracer> pieces;
  const auto record = [&](const std::vector<Value>& values) {
    const bool with_twins = !job.cases_only() && !job.models_only();
    pieces.emplace(model, reference);
    const auto trace = [&](const Step& step, Scope& scope) {
      if (!job.cases_only()) pieces->Observe(step, scope);
      return true;
    };
    return Walker(model, reference, trace)
        .Record(values, recorder.emplace(graph, blobs, with_twins));
  };

  // The first guess nearly always works, so it is recorded without a rehearsal.
  Guess guess = inputs.FirstGuess();
  guess.seed = job.seed();
  std::vector<Value> values = TRY(inputs.Make(guess));
  WalkSummary summary = record(values);
  if (const std::optional<Guess> better = ImproveGuess(inputs, walker, guess, summary)) {
    guess = *better;
    values = TRY(inputs.Make(guess));
    summary = record(values);
  }

  v1::ShardOutcome outcome = TRY(std::move(*recorder).Finish(graph));
  v1::Model& described = *outcome.mutable_model();
  for (const std::string& name : inputs.GeneratedNames()) described.add_generated_inputs(name);
  if (!job.cases_only()) {
    TRY(WriteWholeTrial(job, {graph, values, summary, *pieces}, walker, blobs, described));
  }
  if (job.models_only()) DropCases(outcome);
  // A toolchain is no more to blame where the reference itself cannot get through.
  described.set_defect(Printable(model.defect.empty() ? summary.obstacle : model.defect));
  described.set_second_opinion_fault(summary.demands.second_opinion_fault);
  if (!model.defect.empty()) described.add_notes("it is not valid ONNX: " + described.defect());
  for (const auto& notes :
       {model.notes, inputs.Notes(guess), WalkNotes(summary, outcome, inputs)}) {
    for (const std::string& note : notes) described.add_notes(Printable(note));
  }
  return outcome;
}

Expected<v1::ShardOutcome> ShardUsable(const v1::ShardJob& job, const BlobStore& blobs,
                                       Reference& reference) {
  const LoadedModel model = TRY(LoadModel(job.source(), blobs));
  Inputs inputs = TRY(Inputs::Of(model.proto.graph()));
  v1::ShardOutcome outcome;
  const Expected<> applied = inputs.Apply({job.options().begin(), job.options().end()}, blobs);
  if (!applied && applied.error().kind == Error::Kind::kInvalid) {
    outcome.set_bad_options(Printable(applied.error().message));
    return outcome;
  }
  TRY(applied);
  outcome = TRY(Walk(job, model, inputs, blobs, reference));
  *outcome.mutable_targets() = FindOptionTargets(model.proto.graph());
  return outcome;
}

}  // namespace

Expected<v1::ShardOutcome> ShardModel(const v1::ShardJob& job, const BlobStore& blobs,
                                      Reference& reference) {
  Expected<v1::ShardOutcome> outcome = ShardUsable(job, blobs, reference);
  if (outcome || outcome.error().kind != Error::Kind::kInvalid) return outcome;
  v1::ShardOutcome unusable;
  unusable.mutable_model()->set_unusable(Printable(outcome.error().message));
  return unusable;
}

}  // namespace opgrid
