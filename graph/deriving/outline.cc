#include <algorithm>
#include <unordered_map>

#include "graph/core/order.h"
#include "graph/deriving/derive.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

bool LeavesASizeOpen(const onnx::ValueInfoProto* input) {
  if (!input->type().has_tensor_type()) return false;
  const auto& tensor = input->type().tensor_type();
  return !tensor.has_shape() || std::ranges::any_of(tensor.shape().dim(), [](const auto& size) {
    return size.dim_value() <= 0;
  });
}

}  // namespace

v1::Derived DrawOutline(const LoadedTrial& whole_model, const DeriveContext& context) {
  const onnx::GraphProto& graph = whole_model.model.proto.graph();
  const std::vector<int> order = RunOrder(graph);
  v1::Derived derived;
  v1::Outline& outline = *derived.mutable_outline();
  outline.set_dynamic(std::ranges::any_of(FedInputs(graph), LeavesASizeOpen));

  // A node's position, and which of its outputs it is.
  std::unordered_map<std::string_view, std::pair<uint32_t, uint32_t>> writers;
  const auto draw = [&](const Step& step, Scope& scope) {
    const int position = outline.nodes_size();
    v1::OutlineNode& node = *outline.add_nodes();
    node.set_path(std::to_string(order[position]));
    node.set_name(ValidUtf8(step.node->name()));
    node.set_op(ValidUtf8(step.node->op_type()));
    uint64_t constant_bytes = 0;
    uint64_t output_bytes = 0;
    for (const std::string_view name : step.reads) {
      if (const auto writer = writers.find(name); writer != writers.end()) {
        node.add_sources(writer->second.first);
        node.add_source_outputs(writer->second.second);
      }
      const Operand& operand = scope.Find(name).operand;
      if (operand.constant) constant_bytes += operand.value.data.view.size();
    }
    node.set_constant(true);
    for (const std::string_view name : step.exposed) {
      writers[name] = {position, node.outputs_size()};
      node.add_outputs(ValidUtf8(name));
      node.add_output_sizes(scope.Find(name).value().data.view.size());
      if (scope.Find(name).missing) outline.set_lacks_sizes(true);
      if (!scope.Find(name).operand.constant) node.set_constant(false);
      output_bytes += scope.Find(name).value().data.view.size();
    }
    node.set_constant_bytes(constant_bytes);
    node.set_output_bytes(output_bytes);
    return true;
  };
  Walker(whole_model.model, context.reference, draw).Rehearse(whole_model.inputs);
  return derived;
}

}  // namespace opgrid
