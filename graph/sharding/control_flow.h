#pragma once

#include <functional>
#include <optional>

#include "graph/sharding/schedule.h"

namespace opgrid {

/// Runs a subgraph on its inputs, with the node's scope around it, and gives its outputs.
using BodyRunner = std::function<Data(const onnx::GraphProto&, Data)>;

/// Carries out If, Loop, Scan or SequenceMap, so that the nodes inside are walked like any other.
/// Gives one value for each output slot, or nothing if the node is left to the reference: another
/// operator, or a loop with no trips. Each trip is taken from `trips_left`.
Expected<std::optional<Data>> RunControlFlow(const onnx::NodeProto& node, int64_t opset,
                                             Scope& scope, const BodyRunner& run,
                                             int64_t& trips_left);

}  // namespace opgrid
