#pragma once

#include <onnx/onnx_pb.h>

#include <optional>
#include <set>
#include <string>

#include "shared/models/value.h"

namespace opgrid {

/// A Constant's list or single element as a tensor. Nothing if it has a tensor already.
std::optional<Value> ListedValue(const onnx::AttributeProto& attribute);

/// The values that follow from constants and shapes alone. The graph is sorted, and stays as it
/// was.
std::set<std::string> StaticValues(onnx::GraphProto& graph);

/// Whether every run gives the same shapes, whatever the data.
bool HasStaticShapes(onnx::GraphProto& graph);

}  // namespace opgrid
