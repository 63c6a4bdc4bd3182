#pragma once

#include <string>

#include "report/analysis/grid.h"

namespace opgrid {

/// A summary that always fits in a GitHub comment. It says where it leaves something out.
std::string RenderMarkdown(const Grid& grid);

}  // namespace opgrid
