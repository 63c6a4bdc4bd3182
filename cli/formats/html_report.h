#pragma once

#include <string>
#include <string_view>

#include "cli/formats/grid.h"
#include "cli/formats/log_excerpts.h"

namespace opgrid {

/// One page that holds its own style, script and data, and may load nothing else. An empty `server`
/// is the local farm.
std::string RenderHtml(const Grid& grid, std::string_view server, const LogSource& logs);

}  // namespace opgrid
