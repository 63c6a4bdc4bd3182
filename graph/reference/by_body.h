#pragma once

#include <optional>
#include <vector>

#include "graph/core/fragment.h"
#include "graph/reference/reference.h"

namespace opgrid {

/// The outputs of a fragment of one valid node, from the nodes that ONNX defines it by. Nothing if
/// there are none, or if they cannot run.
std::optional<std::vector<Value>> RunFunctionBody(const Fragment& fragment, Reference& reference);

}  // namespace opgrid
