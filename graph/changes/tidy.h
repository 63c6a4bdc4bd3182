#pragma once

#include <onnx/onnx_pb.h>

#include <set>
#include <string>

// Each of these reaches into subgraphs.
namespace opgrid {

/// Moves each node before its first reader, where it is not. Returns whether any moved.
bool SortNodes(onnx::GraphProto& graph);

/// Removes the nodes and initializers that neither an output nor a value in `spared` depends on,
/// and what is recorded about values that are gone. Inputs that must be fed stay. Returns how many
/// nodes went.
size_t Prune(onnx::GraphProto& graph, const std::set<std::string>& spared = {});

/// Numbers the nodes that repeat a name within their graph. Returns how many.
size_t SeparateNodeNames(onnx::GraphProto& graph);

}  // namespace opgrid
