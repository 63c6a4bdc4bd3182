#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <optional>

#include "graph/changes/names.h"
#include "graph/changes/sites.h"
#include "shared/base/error.h"

namespace opgrid {

/// The last slot that is not empty.
std::optional<int> LastInputSlot(const onnx::NodeProto& node);

/// Puts a Mul by 1 before one input slot of the node, so that no compiler's pattern reaches across
/// it. Other readers of the value, and other slots, stay. `element_type` is that value's. The
/// nodes need sorting afterwards. Fails, and changes nothing, if Mul does not take the type.
Expected<> BreakFusion(onnx::ModelProto& model, const NodeSite& site, int slot,
                       int32_t element_type, Names& names);

}  // namespace opgrid
