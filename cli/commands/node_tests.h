#pragma once

#include <stop_token>

#include "cli/commands/submit_order.h"

namespace opgrid {

/// For a full survey, adds ONNX's own tests of single nodes to the order. They come with the
/// toolchain that gives second opinions, which is installed if it is missing.
Expected<> AddNodeTests(Order& order, const std::stop_token& stop);

}  // namespace opgrid
