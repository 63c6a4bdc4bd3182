#include "graph/editing/scrubbing/scrub.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "graph/changes/constants.h"
#include "graph/changes/sites.h"
#include "graph/changes/tidy.h"
#include "graph/editing/near_names.h"
#include "graph/editing/scrubbing/anonymity.h"
#include "graph/editing/scrubbing/configuration.h"
#include "graph/editing/scrubbing/stand_ins.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// An attribute of a custom operator that is larger holds more than a setting.
constexpr size_t kLargestAttributeBytes = 96;

Expected<> CheckAttributes(const onnx::NodeProto& node) {
  const std::string_view op = StandardOp(node);
  const bool is_standard = onnx::OpSchemaRegistry::Schema(std::string(op)) != nullptr;
  const bool has_vocabulary =
      op == "TfIdfVectorizer" || op == "StringNormalizer" || op == "RegexFullMatch";
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const bool is_bulky = attribute.ByteSizeLong() > kLargestAttributeBytes || attribute.has_t() ||
                          !attribute.tensors().empty() || attribute.has_sparse_tensor();
    if (node.domain() == "ai.onnx.ml" || has_vocabulary || (!is_standard && is_bulky)) {
      return Invalid("{} has weights or words in its attributes, which cannot be replaced",
                     node.op_type());
    }
  }
  return {};
}

class ConstantScrubber {
 public:
  ConstantScrubber(const Configuration& configuration, const DataFiles& files)
      : configuration_(configuration), files_(files) {}

  Expected<> ScrubGraph(onnx::GraphProto& graph) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer())
      TRY(Replace(tensor.name(), tensor));
    for (auto& sparse : *graph.mutable_sparse_initializer())
      TRY(Replace(sparse.values().name(), sparse));
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      for (onnx::GraphProto* inner : MutableSubgraphs(node)) TRY(ScrubGraph(*inner));
      if (StandardOp(node) != "Constant") continue;
      const std::string name = node.output().empty() ? "" : node.output(0);
      for (onnx::AttributeProto& attribute : *node.mutable_attribute())
        TRY(Replace(name, attribute));
    }
    return {};
  }

  size_t replaced() const { return replaced_; }
  size_t kept() const { return kept_; }

 private:
  /// Nothing if the value is to stay.
  std::optional<Value> StandIn(const std::string& name, const Value& value) {
    if (!configuration_.HoldsConstant(name, value)) return StandInFor(value, ++replaced_);
    ++kept_;
    return std::nullopt;
  }

  /// Returns whether it did.
  Expected<bool> Replace(const std::string& name, onnx::TensorProto& tensor) {
    const std::optional<Value> stand_in = StandIn(name, TRY(ReadTensor(tensor, files_)));
    if (stand_in) tensor = ToProto(*stand_in, tensor.name());
    TRY(Internalise(tensor, files_));
    return stand_in.has_value();
  }

  Expected<bool> Replace(const std::string& name, onnx::SparseTensorProto& sparse) {
    const bool replaced = TRY(Replace(name, *sparse.mutable_values()));
    sparse.mutable_indices()->clear_name();
    if (!replaced) return false;
    // Which elements were pruned is part of the weights.
    const int64_t count = sparse.values().dims().empty() ? 1 : sparse.values().dims(0);
    const uint64_t stride = CountElements(sparse.dims()).value_or(0) / count;
    *sparse.mutable_indices() =
        ToProto(MakeTensor(kInt64, {count}, [&](size_t at) { return at * stride; }), "");
    return true;
  }

  Expected<bool> Replace(const std::string& name, onnx::AttributeProto& attribute) {
    const std::optional<Value> listed = ListedValue(attribute);
    if (!listed) {
      return attribute.has_t() ? Replace(name, *attribute.mutable_t())
                               : Replace(name, *attribute.mutable_sparse_tensor());
    }
    const std::optional<Value> stand_in = StandIn(name, *listed);
    if (!stand_in) return false;
    // It stays in its form, which may be what the toolchain fails on.
    if (attribute.has_f()) attribute.set_f(stand_in->floats()[0]);
    if (!attribute.floats().empty())
      std::ranges::copy(stand_in->floats(), attribute.mutable_floats()->begin());
    for (size_t at = 0; int64_t& number : *attribute.mutable_ints()) {
      number = static_cast<int64_t>(stand_in->At(at++));
    }
    if (attribute.has_s()) attribute.set_s("text");
    std::ranges::fill(*attribute.mutable_strings(), "text");
    return true;
  }

  const Configuration& configuration_;
  const DataFiles& files_;
  size_t replaced_ = 0;
  size_t kept_ = 0;
};

}  // namespace

Expected<Scrubbed> Scrub(LoadedTrial loaded) {
  Scrubbed scrubbed{std::move(loaded.model.proto)};
  onnx::GraphProto& graph = *scrubbed.model.mutable_graph();
  SortNodes(graph);
  std::set<std::string> custom;
  for (const NodeSite& site : AllSites(graph)) {
    const onnx::NodeProto& node = *site.node;
    TRY(CheckAttributes(node));
    const bool is_public = node.domain() == "com.microsoft" ||
                           onnx::OpSchemaRegistry::Schema(node.op_type(), node.domain()) != nullptr;
    if (!is_public) custom.insert(node.domain() + "." + node.op_type());
  }
  Anonymise(scrubbed.model);

  const Configuration configuration(graph);
  ConstantScrubber constants(configuration, loaded.model.data_files);
  TRY(constants.ScrubGraph(graph));
  std::vector<std::string> kept_inputs;
  for (const auto& [info, value] : std::views::zip(FedInputs(graph), loaded.inputs)) {
    const bool is_kept = configuration.HoldsInput(info->name(), value);
    if (is_kept) kept_inputs.push_back(info->name());
    const uint64_t seed = constants.replaced() + scrubbed.inputs.size() + 1;
    scrubbed.inputs.push_back(is_kept ? value : StandInFor(value, seed));
  }

  scrubbed.notes.push_back(std::format(
      "replaced all names, {} and {}; kept {} that set axes, shapes, indices or a formula",
      Count(constants.replaced(), "weight tensor"),
      Count(scrubbed.inputs.size() - kept_inputs.size(), "input"),
      Count(constants.kept(), "constant")));
  if (!kept_inputs.empty()) {
    scrubbed.notes.push_back("kept the inputs that configure an operator: " +
                             ListNames(kept_inputs));
  }
  if (!custom.empty()) {
    scrubbed.notes.push_back("kept the names and attributes of the custom operators " +
                             ListNames({std::from_range, custom}));
  }
  return scrubbed;
}

}  // namespace opgrid
