#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

namespace opgrid {

/// Every node's index, each after the nodes that it reads. A sorted graph keeps its order. A cycle
/// is broken somewhere, so one of its nodes comes before an input exists.
std::vector<int> RunOrder(const onnx::GraphProto& graph);

/// A run order that follows from the wiring, however the nodes are listed. Only nodes that no
/// output depends on keep their listed order, at the end.
std::vector<int> CanonicalOrder(const onnx::GraphProto& graph);

}  // namespace opgrid
