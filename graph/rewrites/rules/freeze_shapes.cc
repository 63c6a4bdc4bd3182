// x: [batch, 3, height, width]  =>  x: [1, 3, 160, 192]
//
// Every input gets the shape that it is tested with, so that all shape arithmetic folds. The model
// then takes no other shapes.

#include "graph/changes/fix_shapes.h"
#include "graph/changes/types.h"
#include "graph/reference/reference.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/workpiece.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {

Expected<> FreezeShapes(Workpiece& piece) {
  onnx::GraphProto& graph = *piece.model.proto.mutable_graph();
  std::vector<std::string> open;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) {
    const auto tested = piece.inputs.find(input->name());
    if (tested == piece.inputs.end() || !input->type().has_tensor_type()) continue;
    const Sizes& shape = tested->second.shape;
    if (const auto fixed = FixedTensorType(input->type()); fixed && fixed->shape == shape) continue;
    open.push_back(input->name());
    piece.narrowings.push_back(std::format("'{}' now takes only the shape {}; it was {}",
                                           input->name(), FormatShape(shape),
                                           DescribeTypeProto(input->type())));
  }
  if (open.empty()) return Invalid("the shapes of its inputs are fixed already");
  for (const std::string& name : open) TRY(FixInputShape(graph, name, piece.inputs.at(name).shape));
  return {};
}

}  // namespace opgrid
