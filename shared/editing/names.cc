#include "shared/editing/names.h"

#include <format>

#include "shared/models/traversal.h"

namespace opgrid {

void ForEachValueName(onnx::GraphProto& graph, const NameVisitor& visit) {
  const auto named = [&](std::string& name) {
    if (!name.empty()) visit(name);
  };
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    for (auto& info : *each.mutable_input()) named(*info.mutable_name());
    for (auto& tensor : *each.mutable_initializer()) named(*tensor.mutable_name());
    for (auto& sparse : *each.mutable_sparse_initializer()) {
      named(*sparse.mutable_values()->mutable_name());
    }
    for (onnx::NodeProto& node : *each.mutable_node()) {
      for (std::string& name : *node.mutable_input()) named(name);
      for (std::string& name : *node.mutable_output()) named(name);
    }
    for (auto& info : *each.mutable_output()) named(*info.mutable_name());
    for (auto& info : *each.mutable_value_info()) named(*info.mutable_name());
    for (auto& annotation : *each.mutable_quantization_annotation()) {
      named(*annotation.mutable_tensor_name());
      for (auto& entry : *annotation.mutable_quant_parameter_tensor_names()) {
        named(*entry.mutable_value());
      }
    }
  });
}

Names::Names(onnx::GraphProto& graph) : taken_({""}) {
  ForEachValueName(graph, [&](const std::string& name) { taken_.insert(name); });
  ForEachGraph(graph, [&](const onnx::GraphProto& each) {
    for (const onnx::NodeProto& node : each.node()) taken_.insert(node.name());
  });
}

std::string Names::Fresh(std::string_view wish) {
  std::string name(wish);
  int& number = last_number_.try_emplace(name, 1).first->second;
  while (!taken_.insert(name).second) name = std::format("{}_{}", wish, ++number);
  return name;
}

}  // namespace opgrid
