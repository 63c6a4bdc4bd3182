#pragma once

#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

/// Converts the default domain, and returns what else had to change, in words. Constants that are
/// no longer read stay. The result is neither checked nor verified.
Expected<std::vector<std::string>> ConvertOpset(onnx::ModelProto& model, int64_t to);

/// Keeps the meaning of weights across IR 4, before which each had to be an input too.
void SetIrVersion(onnx::ModelProto& model, int64_t version);

/// Whether the node is the same operator in both versions of its domain.
bool IsUnchanged(const onnx::NodeProto& node, int64_t from, int64_t to);

}  // namespace opgrid
