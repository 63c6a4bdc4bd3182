#include "graph/sharding/whole_trial.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "graph/sharding/doubts.h"
#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/compare/task_measures.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"

namespace opgrid {
namespace {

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

bool AreIdentical(const Datum& a, const Datum& b) {
  return !a.missing && !b.missing && a.value().IsTensor() && a.value().shape == b.value().shape &&
         a.value().data.view == b.value().data.view;
}

/// An output that follows a random operator need not depend on it, as when noise is scaled to 0.
void ClearNeedlessRandomness(WalkSummary& summary, const std::vector<Value>& inputs,
                             Walker& walker) {
  Data& outputs = summary.outputs;
  // A few random values may give the same output three times by chance.
  constexpr size_t kManyRandomValues = 64;
  std::vector<size_t> steady;
  for (size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at].doubts.random) steady.push_back(at);
  }
  for (const int seed : {2, 3}) {
    if (steady.empty()) return;
    const Data others = walker.Reseeded(inputs, seed).outputs;
    std::erase_if(steady, [&](size_t at) { return !AreIdentical(outputs[at], others[at]); });
  }
  for (const size_t at : steady) {
    Doubts& doubts = outputs[at].doubts;
    if (summary.fewest_random < kManyRandomValues) {
      doubts.fragile = NewDoubt(doubts.random.since, "a few random values may decide it");
      doubts.undecided = {};
    }
    doubts.random = {};
  }
}

/// Fills outputs that have only their names.
Expected<> ExpectOutputs(WalkSummary summary, const std::vector<Value>& inputs, Walker& walker,
                         const BlobStore& blobs,
                         google::protobuf::RepeatedPtrField<v1::ExpectedOutput>& outputs) {
  ClearNeedlessRandomness(summary, inputs, walker);
  const std::vector<double> noise = MeasureModelNoise(summary.outputs, inputs, walker);
  for (int at = 0; at < outputs.size(); ++at)
    outputs[at] = TRY(Expect(outputs[at].name(), summary.outputs[at], noise[at], blobs));
  return {};
}

/// Pieces follow from the graph, so they hold for every sample that gives the same shape.
void CopyPieces(const v1::Trial& trial, v1::Sample& sample) {
  for (auto&& [first, later] : std::views::zip(trial.outputs(), *sample.mutable_outputs())) {
    if (!std::ranges::equal(first.value().tensor().shape(), later.value().tensor().shape()))
      continue;
    later.set_pieces(first.pieces());
    *later.mutable_probabilities() = first.probabilities();
  }
}

}  // namespace

Expected<v1::Sample> StoreSample(const v1::Trial& trial, const std::string& name,
                                 const std::vector<Value>& inputs, const BlobStore& blobs) {
  v1::Sample sample;
  sample.set_name(name);
  *sample.mutable_inputs() = trial.inputs();
  for (auto&& [input, value] : std::views::zip(*sample.mutable_inputs(), inputs))
    *input.mutable_value() = TRY(StoreValue(value, blobs));
  return sample;
}

Expected<v1::Sample> StoreJudgedSample(const v1::Trial& trial, const std::string& name,
                                       const std::vector<Value>& inputs, Walker& walker,
                                       const BlobStore& blobs) {
  v1::Sample sample = TRY(StoreSample(trial, name, inputs, blobs));
  *sample.mutable_outputs() = trial.outputs();
  TRY(ExpectOutputs(walker.Scrutinise(inputs), inputs, walker, blobs, *sample.mutable_outputs()));
  CopyPieces(trial, sample);
  return sample;
}

Expected<> WriteWholeTrial(const v1::ShardJob& job, const ModelWalk& walk, Walker& walker,
                           const std::function<Expected<>(v1::Trial&)>& add_samples,
                           const BlobStore& blobs, v1::Model& model) {
  v1::Trial trial;
  trial.set_model(job.source().digest());
  *trial.mutable_external_files() = job.source().external_files();
  trial.set_precision(walk.summary.demands.precision);
  trial.set_whole_model(true);
  for (const auto& [info, value] : std::views::zip(FedInputs(walk.graph), walk.inputs)) {
    v1::NamedValue& input = *trial.add_inputs();
    input.set_name(ValidUtf8(info->name()));
    *input.mutable_value() = TRY(StoreValue(value, blobs));
  }
  for (const onnx::ValueInfoProto& output : walk.graph.output())
    trial.add_outputs()->set_name(ValidUtf8(output.name()));
  TRY(ExpectOutputs(walk.summary, walk.inputs, walker, blobs, *trial.mutable_outputs()));
  TRY(add_samples(trial));
  for (const v1::InputOption& option : job.options()) {
    if (option.has_measure()) *trial.mutable_measure() = option.measure();
  }
  model.set_data(DigestOf(trial.SerializeAsString()));

  trial.set_max_error(job.max_error());
  trial.set_generated_inputs(!model.generated_inputs().empty());
  trial.set_keep_outputs(job.keep_outputs());
  trial.set_optimise(job.optimise());
  for (int at = 0; at < walk.graph.output_size(); ++at) {
    TRY(walk.pieces.Describe(walk.graph.output(at).name(), *trial.mutable_outputs(at), blobs));
  }
  for (v1::Sample& sample : *trial.mutable_more_samples()) CopyPieces(trial, sample);
  TRY(WithContext("--measure", CheckTaskMeasure(trial)));
  model.set_trial(TRY(blobs.PutMessage(trial)));
  return {};
}

}  // namespace opgrid
