#pragma once

#include <onnx/onnx_pb.h>

namespace opgrid {

/// Numbers every value, node, graph and dimension as a case does, and removes all other text but
/// the operators and their attributes. The model has no functions.
void Anonymise(onnx::ModelProto& model);

}  // namespace opgrid
