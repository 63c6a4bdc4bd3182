#pragma once

#include <onnx/onnx_pb.h>

#include <string>

#include "opgrid/v1/plan.pb.h"
#include "shared/base/error.h"
#include "shared/models/value.h"

namespace opgrid {

/// Fixes the input or the dimension that the option names, and updates the recorded shapes. The two
/// functions below leave that to RefreshTypes.
Expected<> ApplyShapeOption(onnx::ModelProto& model, const v1::InputOption& option);

/// Declares the shape of an input, even against a size that the file fixes. Other inputs follow
/// where they share a named dimension with it.
Expected<> FixInputShape(onnx::GraphProto& graph, const std::string& input, const Sizes& shape);

}  // namespace opgrid
