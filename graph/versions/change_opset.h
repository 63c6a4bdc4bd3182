#pragma once

#include <string>

#include "graph/verifying/loaded_trial.h"

namespace opgrid {

/// Names an operator of the graph that opset `to` lacks. Empty if there is none.
std::string FindMissingOperator(const onnx::GraphProto& graph, int64_t from, int64_t to);

/// The nodes must be sorted, and have distinct names. The result is not checked.
Expected<> ChangeOpset(Draft& draft, int64_t from, int64_t to);

}  // namespace opgrid
