#pragma once

#include <string>
#include <string_view>

#include "report/analysis/grid.h"

namespace opgrid {

/// A suite for each toolchain with a test for each cell, and one more that fails unless the run is
/// complete. An empty `server` is the local farm.
std::string RenderJunit(const Grid& grid, std::string_view server);

}  // namespace opgrid
