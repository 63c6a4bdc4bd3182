#pragma once

#include <onnx/onnx_pb.h>

#include <string>

#include "graph/core/fragment.h"

// Light copies of a model, for ONNX's library to work on.
namespace opgrid {

/// The model with inputs in place of its large, sparse and external weights.
onnx::ModelProto WithoutWeights(const onnx::ModelProto& model);

/// Also sorted, with labels for names, and with recorded types only for the inputs and for the
/// operators that ONNX does not know. A node that its schema refuses counts as one of those, since
/// inference may crash on it.
onnx::ModelProto Skeleton(const onnx::ModelProto& model);

/// Whether inference can afford to follow values, which costs a message for each element of every
/// vector that it meets.
bool MayPropagateData(onnx::ModelProto skeleton);

/// Records what ONNX can infer, however far it gets.
void InferLeniently(onnx::ModelProto& model);

/// Why the checker would refuse the node's operator, slots or attributes. Empty if it would not.
std::string FindNodeDefect(const onnx::NodeProto& node, const Dialect& dialect);

onnx::TypeProto TensorType(int32_t element, const google::protobuf::RepeatedField<int64_t>& sizes);

}  // namespace opgrid
