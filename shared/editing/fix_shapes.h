#pragma once

#include <onnx/onnx_pb.h>

#include <string>

#include "shared/base/error.h"
#include "shared/models/value.h"

// After either of these, RefreshTypes brings the recorded shapes up to date.
namespace opgrid {

/// Declares the shape of an input, even against a size that the file fixes. Other inputs follow
/// where they share a named dimension with it.
Expected<> FixInputShape(onnx::GraphProto& graph, const std::string& input, const Sizes& shape);

/// Gives a size to a named dimension in every input. Returns whether any has it.
bool FixDimension(onnx::GraphProto& graph, const std::string& dimension, int64_t size);

}  // namespace opgrid
