#pragma once

#include <cstdint>
#include <span>

#include "graph/core/fragment.h"

namespace opgrid {

/// See v1::Case::operations. `outputs` are those of the node that are known.
uint64_t CountOperations(const Fragment& fragment, const onnx::NodeProto& node,
                         std::span<const Value> outputs);

}  // namespace opgrid
