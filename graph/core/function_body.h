#pragma once

#include <onnx/onnx_pb.h>

#include <vector>

#include "graph/core/fragment.h"
#include "shared/base/error.h"

namespace opgrid {

/// The nodes by which ONNX's schema defines this node, with its attributes written in. The graph's
/// inputs and outputs stand for the node's slots, in order. `types` has one for each input slot.
Expected<onnx::GraphProto> FindFunctionBody(const onnx::NodeProto& node,
                                            const std::vector<onnx::TypeProto>& types,
                                            const Dialect& dialect);

}  // namespace opgrid
