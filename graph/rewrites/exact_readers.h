#pragma once

#include <map>
#include <string>

#include "graph/changes/sites.h"

namespace opgrid {

/// The values whose last bit can change a result by a whole step, each with the operator that makes
/// the step. It is a Floor, a Ceil, an Equal or a Cast to integers, at the end of elementwise
/// nodes.
std::map<std::string, std::string> FindExactReaders(onnx::GraphProto& graph);

}  // namespace opgrid
