#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/trial.pb.h"
#include "shared/models/value.h"

// Small changes to a graph.
namespace opgrid {

/// A node that the trial lists as glue. Its one output is named after it.
onnx::NodeProto MakeGlue(std::string_view op, const std::vector<std::string>& inputs,
                         v1::Trial& trial);

/// Makes the tensor an initializer of the graph, and the node's input in that slot.
void SetConstantInput(onnx::NodeProto& node, int slot, const Value& tensor,
                      onnx::GraphProto& graph);

/// Initializers and the tensors of Constant nodes, subgraphs included, by the name that nodes read.
std::map<std::string, onnx::TensorProto*> FindConstants(onnx::GraphProto& graph);

}  // namespace opgrid
