#include "graph/sharding/shard_model.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "graph/sharding/guess_search.h"
#include "graph/sharding/inputs.h"
#include "graph/sharding/walker.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"
#include "shared/sources/option_targets.h"

namespace opgrid {
namespace {

constexpr size_t kRemarksShown = 3;

/// How far rounding errors, passed on through the whole model, move each output.
std::vector<double> MeasureModelNoise(const Data& outputs, const std::vector<Value>& inputs,
                                      Walker& walker) {
  const auto is_judged = [](const Datum& output) {
    const Doubts& doubts = output.doubts;
    return !output.missing && doubts.rounded && !doubts.random && !doubts.invented &&
           !doubts.fragile;
  };
  std::vector<double> noise(outputs.size());
  if (std::ranges::none_of(outputs, is_judged)) return noise;
  const Data shaken = walker.Shaken(inputs).outputs;
  for (size_t at = 0; at < outputs.size(); ++at) {
    if (!is_judged(outputs[at])) continue;
    noise[at] = shaken[at].missing ? std::numeric_limits<double>::infinity()
                                   : NoiseBetween(outputs[at].value(), shaken[at].value());
  }
  return noise;
}

Expected<std::string> WriteWholeTrial(const v1::ModelSource& source, const onnx::GraphProto& graph,
                                      const std::vector<Value>& inputs, const WalkSummary& summary,
                                      Walker& walker, const BlobStore& blobs) {
  v1::Trial trial;
  trial.set_model(source.digest());
  *trial.mutable_external_files() = source.external_files();
  trial.set_precision(summary.demands.precision);
  trial.set_whole_model(true);
  for (const onnx::ValueInfoProto* info : FedInputs(graph)) {
    const Value& value = inputs[trial.inputs_size()];
    v1::NamedValue& input = *trial.add_inputs();
    input.set_name(ValidUtf8(info->name()));
    *input.mutable_value() = TRY(StoreValue(value, blobs));
  }
  const std::vector<double> noise = MeasureModelNoise(summary.outputs, inputs, walker);
  for (int at = 0; at < graph.output_size(); ++at) {
    *trial.add_outputs() =
        TRY(Expect(graph.output(at).name(), summary.outputs[at], noise[at], blobs));
  }
  return blobs.PutMessage(trial);
}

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

Expected<v1::ShardOutcome> Walk(const v1::ShardJob& job, const LoadedModel& model,
                                const Inputs& inputs, const BlobStore& blobs,
                                Reference& reference) {
  const onnx::GraphProto& graph = model.proto.graph();
  Walker walker(model, reference);
  // The first guess nearly always works, so it is recorded without a rehearsal.
  Guess guess = inputs.FirstGuess();
  guess.seed = job.seed();
  std::vector<Value> values = TRY(inputs.Make(guess));
  std::optional<CaseRecorder> recorder(std::in_place, graph, blobs);
  WalkSummary summary = walker.Record(values, *recorder);
  if (const std::optional<Guess> better = ImproveGuess(inputs, walker, guess, summary)) {
    guess = *better;
    values = TRY(inputs.Make(guess));
    summary = walker.Record(values, recorder.emplace(graph, blobs));
  }

  v1::ShardOutcome outcome = TRY(std::move(*recorder).Finish(graph));
  v1::Model& described = *outcome.mutable_model();
  if (!job.cases_only()) {
    described.set_trial(TRY(WriteWholeTrial(job.source(), graph, values, summary, walker, blobs)));
  }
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
