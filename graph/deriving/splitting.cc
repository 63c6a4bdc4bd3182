// Each part is an ordinary model. What follows from the tested shapes alone is stored in it.

#include <algorithm>
#include <ranges>

#include "graph/changes/names.h"
#include "graph/deriving/rewriting.h"
#include "graph/deriving/stages.h"
#include "graph/sharding/whole_trial.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

struct PartNames {
  std::vector<int> nodes;
  std::set<std::string_view> inputs;
  /// Initializers, and what folded nodes give.
  std::set<std::string_view> constants;
  std::set<std::string_view> outputs;
};

std::map<int, PartNames> ListParts(const onnx::GraphProto& graph, const Stages& stages) {
  std::map<std::string_view, int> stage_of;
  for (const std::string_view name : InitializerNames(graph)) stage_of[name] = Stages::kFolded;
  std::map<int, PartNames> parts;
  for (const int index : stages.order) {
    const int stage = stages.of_node[index];
    for (const std::string& name : graph.node(index).output()) stage_of[name] = stage;
    if (stage == Stages::kFolded) continue;
    PartNames& part = parts[stage];
    part.nodes.push_back(index);
    for (const std::string_view name : Reads(graph.node(index))) {
      const auto from = stage_of.find(name);
      if (from == stage_of.end()) {
        part.inputs.insert(name);
      } else if (from->second == Stages::kFolded) {
        part.constants.insert(name);
      } else if (from->second != stage) {
        part.inputs.insert(name);
        parts[from->second].outputs.insert(name);
      }
    }
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    const auto from = stage_of.find(output.name());
    if (from != stage_of.end() && from->second != Stages::kFolded)
      parts[from->second].outputs.insert(output.name());
  }
  std::erase_if(parts, [](const auto& part) { return part.second.outputs.empty(); });
  return parts;
}

class PartWriter {
 public:
  PartWriter(const LoadedTrial& loaded, const Stages& stages, Values values,
             const DeriveContext& context)
      : loaded_(loaded), stages_(stages), values_(std::move(values)), context_(context) {}

  Expected<v1::Part> Write(const PartNames& names, bool is_compiled) const {
    v1::Trial trial;
    *trial.mutable_external_files() = loaded_.trial.external_files();
    trial.set_model(TRY(context_.blobs.PutMessage(TRY(BuildModel(names, is_compiled)))));
    for (const std::string_view name : names.inputs) {
      v1::NamedValue& input = *trial.add_inputs();
      input.set_name(name);
      *input.mutable_value() = TRY(StoreValue(values_.at(name).value(), context_.blobs));
    }
    for (const std::string_view name : names.outputs) trial.add_outputs()->set_name(name);
    if (is_compiled) {
      v1::ShardJob job = JobOnOwnInputs(trial);
      job.set_models_only(true);
      job.set_max_error(loaded_.trial.max_error());
      job.set_optimise(loaded_.trial.optimise());
      trial = TRY(
          context_.blobs.ReadMessage<v1::Trial>(TRY(ShardAgain(job, context_)).model().trial()));
      trial.set_generated_inputs(loaded_.trial.generated_inputs());
      trial.set_sample_name(loaded_.trial.sample_name());
      trial.set_keep_outputs(true);
    }
    v1::Part part;
    part.set_trial(TRY(context_.blobs.PutMessage(trial)));
    part.set_compiled(is_compiled);
    for (const int index : names.nodes) part.add_paths(std::to_string(index));
    return part;
  }

 private:
  Expected<onnx::ModelProto> BuildModel(const PartNames& names, bool is_compiled) const {
    const onnx::ModelProto& whole = loaded_.model.proto;
    onnx::ModelProto model;
    // Before IR 4, each initializer had to be an input too.
    model.set_ir_version(std::max<int64_t>(whole.ir_version(), 4));
    model.set_producer_name(whole.producer_name());
    *model.mutable_opset_import() = whole.opset_import();
    onnx::GraphProto& graph = *model.mutable_graph();
    graph.set_name("part");
    for (const int index : names.nodes) *graph.add_node() = whole.graph().node(index);
    std::set<std::string_view> computed = names.constants;
    for (const onnx::TensorProto& tensor : whole.graph().initializer()) {
      if (computed.erase(tensor.name()) > 0) *graph.add_initializer() = tensor;
    }
    for (const std::string_view name : computed)
      *graph.add_initializer() = ToProto(TRY(TensorOf(name)), name);
    for (const auto& [side, declared] : {std::pair(&names.inputs, graph.mutable_input()),
                                         std::pair(&names.outputs, graph.mutable_output())}) {
      for (const std::string_view name : *side) {
        onnx::ValueInfoProto& info = *declared->Add();
        info.set_name(name);
        *info.mutable_type() = TypeOf(TRY(TensorOf(name)));
        if (is_compiled || !stages_.varying.contains(name)) continue;
        ForEachDimension(*info.mutable_type(), [](auto& size) { size.Clear(); });
      }
    }
    return model;
  }

  Expected<Value> TensorOf(std::string_view name) const {
    const auto found = values_.find(name);
    if (found == values_.end() || found->second.missing || !found->second.value().IsNumeric()) {
      return Invalid("'{}' would pass between two parts, and is no tensor of numbers", name);
    }
    return found->second.value();
  }

  const LoadedTrial& loaded_;
  const Stages& stages_;
  const Values values_;
  const DeriveContext& context_;
};

/// Gives a compiled part what reaches it on each of the model's later samples.
Expected<> AddSamplesToPart(LoadedTrial& whole, v1::Part& part, const DeriveContext& context) {
  if (whole.trial.calibration().empty()) return {};
  LoadedTrial own = TRY(LoadTrial(part.trial(), context.blobs));
  const std::set<std::string_view> names(
      std::from_range, own.trial.inputs() | std::views::transform(&v1::NamedValue::name));
  const auto inputs_on = [&](const v1::Sample& sample) -> Expected<std::vector<Value>> {
    TRY(whole.Feed(sample.inputs(), context.blobs));
    const Values values = whole.Tap(names, context.reference);
    std::vector<Value> inputs;
    for (const auto& [input, first] : std::views::zip(own.trial.inputs(), own.inputs)) {
      const auto found = values.find(input.name());
      if (found == values.end() || found->second.missing ||
          found->second.value().shape != first.shape)
        return Invalid("'{}' has another shape on '{}'", input.name(), sample.name());
      inputs.push_back(found->second.value());
    }
    return inputs;
  };
  for (const v1::Sample& sample : whole.trial.calibration()) {
    *own.trial.add_calibration() =
        TRY(StoreSample(own.trial, sample.name(), TRY(inputs_on(sample)), context.blobs));
  }
  Walker walker(own.model, context.reference);
  for (const v1::Sample& sample : whole.trial.more_samples()) {
    *own.trial.add_more_samples() = TRY(
        StoreJudgedSample(own.trial, sample.name(), TRY(inputs_on(sample)), walker, context.blobs));
  }
  part.set_trial(TRY(context.blobs.PutMessage(own.trial)));
  return {};
}

}  // namespace

Expected<v1::Derived> SplitIntoParts(LoadedTrial loaded, const v1::Splitting& splitting,
                                     const DeriveContext& context) {
  const onnx::GraphProto& graph = loaded.model.proto.graph();
  const Stages stages = TRY(AssignStages(loaded, splitting, context.reference));
  const std::map<int, PartNames> parts = ListParts(graph, stages);
  if (std::ranges::none_of(parts | std::views::keys, Stages::IsCompiled)) {
    return Invalid("too little is left for the toolchain");
  }
  std::set<std::string_view> needed;
  for (const PartNames& part : parts | std::views::values) {
    for (const auto* names : {&part.inputs, &part.constants, &part.outputs})
      needed.insert_range(*names);
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) needed.erase(tensor.name());
  const Values values = loaded.Tap(needed, context.reference);
  const PartWriter writer(loaded, stages, values, context);

  v1::Derived derived;
  v1::Parts& split = *derived.mutable_parts();
  for (const auto& [stage, names] : parts) {
    *split.add_parts() = TRY(writer.Write(names, Stages::IsCompiled(stage)));
    const auto varying = std::ranges::find_if(
        names.inputs, [&](auto name) { return stages.varying.contains(name); });
    if (!Stages::IsCompiled(stage) || varying == names.inputs.end()) continue;
    split.add_narrowings(Printable(
        std::format("part {} is compiled for '{}' of the shape {}, but the data decides that "
                    "shape; run.py refuses any other",
                    split.parts_size(), *varying, FormatShape(values.at(*varying).value().shape))));
  }
  for (v1::Part& part : *split.mutable_parts() | std::views::filter(&v1::Part::compiled))
    TRY(AddSamplesToPart(loaded, part, context));
  return derived;
}

}  // namespace opgrid
