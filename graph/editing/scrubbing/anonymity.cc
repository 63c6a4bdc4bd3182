#include "graph/editing/scrubbing/anonymity.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <format>
#include <map>
#include <set>

#include "graph/changes/names.h"
#include "graph/changes/wiring.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Goes by what may stay, so that a field which ONNX adds later does not.
void KeepOnlyStructure(google::protobuf::Message& message) {
  static const RE2 structure(
      R"(ModelProto\.(ir_version|opset_import|graph)|OperatorSetIdProto\..*)"
      R"(|GraphProto\.(node|initializer|sparse_initializer|input|output|value_info))"
      R"(|NodeProto\.(input|output|op_type|domain|attribute)|ValueInfoProto\.(name|type))"
      R"(|AttributeProto\.(name|type|[fistg]|floats|ints|strings|tensors|graphs|tp|type_protos|sparse_tensors?))"
      R"(|TensorProto\.(name|dims|data_type|data_location|\w+_data)|StringStringEntryProto\..*)"
      R"(|SparseTensorProto\..*|TypeProto\.\w+_type|TypeProto\.\w+\.(\w+_type|shape))"
      R"(|TensorShapeProto\.(dim|Dimension\.dim_\w+))");
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  reflection.MutableUnknownFields(&message)->Clear();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (!RE2::FullMatch(field->full_name().substr(std::string_view("onnx.").size()), structure)) {
      reflection.ClearField(&message, field);
    } else if (field->message_type() != nullptr && !field->is_repeated()) {
      KeepOnlyStructure(*reflection.MutableMessage(&message, field));
    } else if (field->message_type() != nullptr) {
      for (int index = 0; index < reflection.FieldSize(message, field); ++index) {
        KeepOnlyStructure(*reflection.MutableRepeatedMessage(&message, field, index));
      }
    }
  }
}

class Numberer {
 public:
  /// Sibling subgraphs may have values of one name, which get different numbers.
  void Number(onnx::GraphProto& graph, std::map<std::string, std::string> visible, bool is_main) {
    graph.set_name(Next("graph"));
    const auto weights = InitializerNames(graph);
    const Wiring wiring(graph);
    for (const std::string& value : DefinedValues(graph)) {
      std::string_view kind = weights.contains(value) ? "constant" : "value";
      if (is_main && wiring.IsOutput(value)) kind = "output";
      if (is_main && wiring.WriterOf(value) == nullptr && !weights.contains(value)) kind = "input";
      visible[value] = Next(kind);
    }
    // The subgraphs are set aside, since they are numbered by scopes of their own.
    std::map<onnx::GraphProto*, onnx::GraphProto> inner_graphs;
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      node.set_name(Next("node"));
      for (onnx::GraphProto* inner : MutableSubgraphs(node)) {
        Number(*inner, visible, false);
        inner_graphs[inner].Swap(inner);
      }
    }
    ForEachValueName(graph, [&](std::string& name) {
      if (!visible.contains(name)) visible[name] = Next("value");
      name = visible[name];
    });
    for (auto& [place, inner] : inner_graphs) place->Swap(&inner);
  }

  std::string Next(std::string_view kind) { return std::format("{}_{}", kind, counts_[kind]++); }

 private:
  std::map<std::string_view, int> counts_;
};

}  // namespace

void Anonymise(onnx::ModelProto& model) {
  // Some toolchains read a model according to its exporter.
  constexpr auto kExporters = std::to_array<std::string_view>(
      {"pytorch", "tf2onnx", "keras2onnx", "skl2onnx", "PaddlePaddle", "onnx.quantize"});
  const std::string producer = model.producer_name();
  KeepOnlyStructure(model);
  if (std::ranges::contains(kExporters, producer)) model.set_producer_name(producer);

  std::set<std::string, std::less<>> domains = {""};
  ForEachModelNode(model, [&](onnx::NodeProto& node) {
    domains.insert(node.domain());
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) attribute.mutable_t()->clear_name();
      if (attribute.has_sparse_tensor())
        attribute.mutable_sparse_tensor()->mutable_values()->clear_name();
    }
  });
  google::protobuf::erase_if(*model.mutable_opset_import(), [&](const auto& opset) {
    return !domains.contains(DomainName(opset.domain()));
  });

  Numberer numberer;
  numberer.Number(*model.mutable_graph(), {}, true);
  std::map<std::string, std::string> dimensions;
  ForEachDimension(*model.mutable_graph(), [&](onnx::TensorShapeProto::Dimension& size) {
    if (!size.has_dim_param()) return;
    const auto [name, is_new] = dimensions.try_emplace(size.dim_param());
    if (is_new) name->second = numberer.Next("size");
    size.set_dim_param(name->second);
  });
}

}  // namespace opgrid
