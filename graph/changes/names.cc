#include "graph/changes/names.h"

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

void RenameValues(onnx::GraphProto& graph, const std::map<std::string, std::string>& new_names) {
  ForEachValueName(graph, [&](std::string& name) {
    if (const auto found = new_names.find(name); found != new_names.end()) name = found->second;
  });
}

void ForEachDimension(onnx::TypeProto& type, const DimensionVisitor& visit) {
  if (type.has_sequence_type()) {
    ForEachDimension(*type.mutable_sequence_type()->mutable_elem_type(), visit);
  } else if (type.has_optional_type()) {
    ForEachDimension(*type.mutable_optional_type()->mutable_elem_type(), visit);
  } else if (type.tensor_type().has_shape()) {
    for (auto& size : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) visit(size);
  }
}

void ForEachDimension(onnx::GraphProto& graph, const DimensionVisitor& visit) {
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    for (auto* infos : {each.mutable_input(), each.mutable_value_info(), each.mutable_output()}) {
      for (onnx::ValueInfoProto& info : *infos) {
        if (info.has_type()) ForEachDimension(*info.mutable_type(), visit);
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

std::string Names::Fresh(std::string_view wanted) {
  std::string name(wanted);
  int& number = last_number_.try_emplace(name, 1).first->second;
  while (!taken_.insert(name).second) name = std::format("{}_{}", wanted, ++number);
  return name;
}

}  // namespace opgrid
