// x: [batch, 3, height, width]  =>  x: [1, 3, 160, 192]
//
// Every input gets the shape that it is tested with, so that all shape arithmetic folds. The model
// then takes no other shapes.

#include "graph/changes/fix_shapes.h"
#include "graph/changes/types.h"
#include "graph/reference/reference.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {

Expected<> FreezeShapes(RewriteState& state) {
  onnx::GraphProto& graph = *state.model.proto.mutable_graph();
  std::vector<std::string> open;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) {
    const auto tested = state.inputs.find(input->name());
    if (tested == state.inputs.end() || !input->type().has_tensor_type()) continue;
    const Sizes& shape = tested->second.shape;
    if (const auto fixed = FixedTensorType(input->type()); fixed && fixed->shape == shape) continue;
    open.push_back(input->name());
    state.restrictions.push_back(std::format("'{}' now takes only the shape {}; it was {}",
                                             input->name(), FormatShape(shape),
                                             DescribeTypeProto(input->type())));
  }
  if (open.empty()) return Invalid("the shapes of its inputs are fixed already");
  for (const std::string& name : open) TRY(FixInputShape(graph, name, state.inputs.at(name).shape));
  return {};
}

}  // namespace opgrid
