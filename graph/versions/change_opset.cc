// ONNX's converter raises an opset well. It has few of the steps down, so those are our own.

#include "graph/versions/change_opset.h"

#include <onnx/shape_inference/implementation.h>
#include <onnx/version_converter/convert.h>

#include <algorithm>
#include <set>

#include "graph/changes/glue.h"
#include "graph/core/validity.h"
#include "graph/versions/downgrades.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

const onnx::OpSchema* FindSchema(const onnx::NodeProto& node, int64_t opset) {
  return onnx::OpSchemaRegistry::Schema(std::string(StandardOp(node)), static_cast<int>(opset));
}

std::map<std::string, Sizes> InferShapes(onnx::ModelProto model) {
  onnx::shape_inference::InferShapes(model);
  std::map<std::string, Sizes> shapes;
  ForEachGraph(*model.mutable_graph(), [&](const onnx::GraphProto& graph) {
    for (const auto* infos : {&graph.input(), &graph.value_info(), &graph.output()}) {
      for (const onnx::ValueInfoProto& info : *infos) {
        if (const auto fixed = FixedTensorType(info.type())) shapes[info.name()] = fixed->shape;
      }
    }
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      shapes[tensor.name()] = {tensor.dims().begin(), tensor.dims().end()};
    }
  });
  return shapes;
}

/// An attribute that is new may go only if it has its default, even where the data would not tell.
void DropNewDefaults(onnx::NodeProto& node, int64_t from, int64_t to) {
  const onnx::OpSchema* newer = FindSchema(node, from);
  const onnx::OpSchema* older = FindSchema(node, to);
  if (newer == nullptr || older == nullptr) return;
  google::protobuf::erase_if(*node.mutable_attribute(), [&](const onnx::AttributeProto& attribute) {
    const auto declared = newer->attributes().find(attribute.name());
    if (declared == newer->attributes().end() || older->attributes().contains(attribute.name())) {
      return false;
    }
    return declared->second.default_value.SerializeAsString() == attribute.SerializeAsString();
  });
}

void DropUnreadConstants(onnx::GraphProto& graph) {
  std::set<std::string> read;
  ForEachGraph(graph, [&](const onnx::GraphProto& each) {
    for (const auto& node : each.node()) read.insert(node.input().begin(), node.input().end());
    for (const auto& output : each.output()) read.insert(output.name());
  });
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    google::protobuf::erase_if(*each.mutable_initializer(),
                               [&](const auto& tensor) { return !read.contains(tensor.name()); });
  });
}

}  // namespace

std::string FindMissingOperator(const onnx::GraphProto& graph, int64_t from, int64_t to) {
  std::string missing;
  for (const onnx::NodeProto& outer : graph.node()) {
    ForEachNode(outer, [&](const onnx::NodeProto& node) {
      if (FindSchema(node, from) == nullptr || FindSchema(node, to) != nullptr) return;
      int64_t first = to;
      while (FindSchema(node, first) == nullptr) ++first;
      missing = std::format("{} came with opset {}, and the toolchain stops at {}", node.op_type(),
                            first, to);
    });
  }
  return missing;
}

Expected<> ChangeOpset(Draft& draft, int64_t from, int64_t to) try {
  onnx::ModelProto& model = draft.model;
  if (to > from) {
    model = onnx::version_conversion::ConvertVersion(model, static_cast<int>(to));
    return {};
  }
  TRY(Downgrade(draft, InferShapes(model), from, to));
  ForEachGraph(*model.mutable_graph(), [&](onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) DropNewDefaults(node, from, to);
  });
  DropUnreadConstants(*model.mutable_graph());
  for (auto& opset : *model.mutable_opset_import()) {
    if (opset.domain().empty()) opset.set_version(to);
  }
  return {};
} catch (const std::exception& error) {
  return Invalid("{}", TidyMessage(error.what()));
}

}  // namespace opgrid
