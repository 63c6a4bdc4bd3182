#pragma once

#include <optional>

#include "graph/core/fragment.h"

namespace opgrid {

/// The output of an operator that our ONNX Runtime is too old for, straight from its specification.
/// Nothing for any other operator, or if the inputs do not fit. The fragment is one verified node.
std::optional<Value> RunOwnKernel(const Fragment& fragment);

}  // namespace opgrid
