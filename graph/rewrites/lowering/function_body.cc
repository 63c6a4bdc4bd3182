// RotaryEmbedding(x, cos, sin)  =>  the nodes that ONNX's schema defines it by
//
// What follows from constants and fixed shapes in such a body is folded at once.

#include <algorithm>
#include <ranges>

#include "graph/rewrites/inlining.h"
#include "graph/rewrites/node_draft.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<onnx::FunctionProto> FindBody(Replacement& with, const onnx::OpSchema& schema) {
  const int opset = static_cast<int>(with.opset());
  if (schema.HasFunction()) {
    if (const onnx::FunctionProto* body = schema.GetFunction(opset)) return *body;
  }
  std::vector<int> versions = schema.context_dependent_function_opset_versions();
  std::erase_if(versions, [&](int version) { return version > opset; });
  if (versions.empty()) return Invalid("ONNX has no body for it in opset {}", opset);
  std::vector<onnx::TypeProto> types;
  types.reserve(with.node().input_size());
  for (int slot = 0; slot < with.node().input_size(); ++slot)
    types.push_back(with.Input(slot).type);
  onnx::FunctionProto body;
  if (!schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(with.node(), types),
                                            body, std::ranges::max(versions))) {
    return Invalid("ONNX has no body for these settings");
  }
  return body;
}

/// Gives each attribute that refers to one of the caller's that value, or drops it.
void BindAttributes(onnx::NodeProto& node, const onnx::NodeProto& caller,
                    const onnx::OpSchema& schema) {
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
    if (!attribute.has_ref_attr_name()) continue;
    const onnx::AttributeProto* given = FindAttribute(caller, attribute.ref_attr_name());
    const std::string name = attribute.name();
    attribute =
        given != nullptr ? *given : schema.attributes().at(attribute.ref_attr_name()).default_value;
    if (attribute.has_name()) attribute.set_name(name);
  }
  google::protobuf::erase_if(*node.mutable_attribute(),
                             [](const auto& each) { return !each.has_name(); });
}

}  // namespace

Expected<> ExpandFunctionBody(Replacement& with) {
  const onnx::OpSchema* schema = NodeDraft(with).schema();
  if (schema == nullptr) return Invalid("it has no schema");
  const onnx::FunctionProto body = TRY(FindBody(with, *schema));
  onnx::GraphProto graph;
  *graph.mutable_node() = body.node();
  for (const NodeSite& site : AllSites(graph)) {
    if (NodeDraft(with, *site.node).schema() == nullptr) {
      return Invalid("its body needs {}, which opset {} lacks", site.node->op_type(), with.opset());
    }
    BindAttributes(*site.node, with.node(), *schema);
  }
  const auto has = [&](std::string_view op) {
    return std::ranges::contains(body.node(), op, &onnx::NodeProto::op_type);
  };
  // These two keep the large powers out of the result.
  if (has("Exp") && !has("ReduceMax") && !has("Where")) {
    with.Restrict(std::format("the Exp in such a {} may overflow", with.node().op_type()));
  }
  std::vector<std::string> inputs(std::from_range, with.node().input());
  inputs.resize(body.input_size());
  for (const std::string& name : body.input()) graph.add_input()->set_name(name);
  for (const std::string& name : body.output()) graph.add_output()->set_name(name);
  for (const auto& [slot, value] : std::views::enumerate(TRY(InlineGraph(with, graph, inputs)))) {
    with.Give(static_cast<int>(slot), value);
  }
  return {};
}

}  // namespace opgrid
