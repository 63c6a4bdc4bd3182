#include "graph/core/function_body.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "shared/models/traversal.h"

namespace opgrid {
namespace {

const onnx::OpSchema* SchemaIn(const Dialect& dialect, const onnx::NodeProto& node) {
  const std::string domain(DomainName(node.domain()));
  return onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(dialect.Opset(domain)),
                                        domain);
}

Expected<onnx::FunctionProto> BuildFunction(const onnx::NodeProto& node,
                                            const std::vector<onnx::TypeProto>& types,
                                            const onnx::OpSchema& schema, int opset) {
  if (schema.HasFunction()) {
    if (const onnx::FunctionProto* body = schema.GetFunction(opset)) return *body;
  }
  std::vector<int> versions = schema.context_dependent_function_opset_versions();
  std::erase_if(versions, [&](int version) { return version > opset; });
  if (versions.empty()) return Invalid("ONNX has no body for it in opset {}", opset);
  onnx::FunctionProto body;
  if (!schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(node, types), body,
                                            std::ranges::max(versions))) {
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

Expected<onnx::GraphProto> FindFunctionBody(const onnx::NodeProto& node,
                                            const std::vector<onnx::TypeProto>& types,
                                            const Dialect& dialect) {
  const onnx::OpSchema* schema = SchemaIn(dialect, node);
  if (schema == nullptr) return Invalid("it has no schema");
  const onnx::FunctionProto function =
      TRY(BuildFunction(node, types, *schema, static_cast<int>(dialect.Opset(schema->domain()))));
  onnx::GraphProto body;
  *body.mutable_node() = function.node();
  for (const std::string& name : function.input()) body.add_input()->set_name(name);
  for (const std::string& name : function.output()) body.add_output()->set_name(name);
  std::string missing;
  ForEachGraph(body, [&](onnx::GraphProto& graph) {
    for (onnx::NodeProto& each : *graph.mutable_node()) {
      if (SchemaIn(dialect, each) == nullptr) missing = each.op_type();
      BindAttributes(each, node, *schema);
    }
  });
  if (missing.empty()) return body;
  return Invalid("its body needs {}, which opset {} lacks", missing, dialect.Opset());
}

}  // namespace opgrid
