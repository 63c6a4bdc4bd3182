#pragma once

#include <string>
#include <vector>

#include "graph/rewrites/replacement.h"

namespace opgrid {

/// Copies a subgraph's nodes into the replacement, reading `inputs` for its own. Returns the values
/// that its outputs have become.
Expected<std::vector<std::string>> InlineGraph(Replacement& with, onnx::GraphProto graph,
                                               const std::vector<std::string>& inputs);

}  // namespace opgrid
