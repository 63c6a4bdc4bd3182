#pragma once

#include <optional>
#include <string>

#include "graph/editing/edits/edit.h"

namespace opgrid {

/// The type and rank that a value of the main graph has on the reference, which knows operators
/// that ONNX's inference does not. Its sizes are left open.
std::optional<onnx::TypeProto> ObserveType(const EditedModel& work, const std::string& value);

}  // namespace opgrid
