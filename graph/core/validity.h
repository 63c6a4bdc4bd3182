#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "shared/base/error.h"

// Everything that asks ONNX's own library about operators.
namespace opgrid {

/// Why the basic checker refuses the model, or which names clash. Empty for a valid model.
/// The model is left as it was.
std::string FindDefect(onnx::ModelProto& model);

Expected<> InlineFunctions(onnx::ModelProto& model);

/// Checks slots and attributes against the schemas. A custom operator passes. The error is
/// kNotFound for an operator that ONNX has in other opsets only.
Expected<> VerifyNodes(const Fragment& fragment);

/// One type for each output, as complete as ONNX can tell. Fails if types or shapes do not fit.
Expected<std::vector<onnx::TypeProto>> InferOutputs(const Fragment& fragment);

/// 0 for a domain that ONNX does not know.
int NewestOpset(const std::string& domain);

/// The opset that last changed the operator, as of `opset`. 0 if ONNX does not know.
int64_t LastChanged(const onnx::NodeProto& node, int64_t opset);

/// A library's message on one line, without its source locations and decorations.
std::string TidyMessage(std::string_view message);

}  // namespace opgrid
