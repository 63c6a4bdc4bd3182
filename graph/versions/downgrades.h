#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>

#include "graph/verifying/loaded_trial.h"

namespace opgrid {

/// Rewrites the draft's nodes, subgraphs included, from opset `from` to the older opset `to`, where
/// more has changed than that an attribute with a default was added. `shapes` holds those that are
/// known. What it has no rule for, it leaves for the checker to refuse.
Expected<> Downgrade(Draft& draft, const std::map<std::string, Sizes>& shapes, int64_t from,
                     int64_t to);

}  // namespace opgrid
