#pragma once

#include <string>
#include <string_view>

#include "report/analysis/grid.h"
#include "report/page/log_excerpts.h"

namespace opgrid {

/// One page that holds its own style, script and data, and may load nothing else. An empty `server`
/// is the local farm. The page of a survey without models tells nothing of the farm.
std::string RenderHtml(const Grid& grid, std::string_view server, const LogSource& logs);

}  // namespace opgrid
