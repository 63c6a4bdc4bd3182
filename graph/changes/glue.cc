#include "graph/changes/glue.h"

#include "graph/reference/equivalents.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {

onnx::NodeProto MakeGlue(std::string_view op, const std::vector<std::string>& inputs,
                         v1::Trial& trial) {
  onnx::NodeProto node;
  node.set_name(std::format("glue_{}", trial.glue_size()));
  node.set_op_type(op);
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.add_output(node.name() + "_value");
  trial.add_glue(node.name());
  return node;
}

void SetConstantInput(onnx::NodeProto& node, int slot, const Value& tensor,
                      onnx::GraphProto& graph) {
  while (node.input_size() <= slot) node.add_input("");
  node.set_input(slot, std::format("{}_constant_{}", node.name(), slot));
  *graph.add_initializer() = ToProto(tensor, node.input(slot));
}

std::map<std::string, onnx::TensorProto*> FindConstants(onnx::GraphProto& graph) {
  std::map<std::string, onnx::TensorProto*> constants;
  ForEachGraph(graph, [&](onnx::GraphProto& each) {
    for (auto& tensor : *each.mutable_initializer()) constants[tensor.name()] = &tensor;
    for (onnx::NodeProto& node : *each.mutable_node()) {
      if (StandardOp(node) == "Constant" && node.output_size() == 1 && node.attribute_size() == 1 &&
          node.attribute(0).has_t()) {
        constants[node.output(0)] = node.mutable_attribute(0)->mutable_t();
      }
    }
  });
  return constants;
}

}  // namespace opgrid
