#pragma once

#include <string>
#include <string_view>

#include "report/analysis/grid.h"
#include "report/page/log_excerpts.h"

namespace opgrid {

/// One page that holds its own style, script and data, and may load nothing else. An empty `server`
/// is the local farm. The page of a survey without models tells nothing of the farm.
/// `navigation` is markup, for a page that a coordinator serves. Such a page links to whole logs.
std::string RenderHtml(const Grid& grid, std::string_view server, const LogSource& logs,
                       std::string_view navigation = "");

/// What lets one inline element through a Content Security Policy.
std::string PolicyHash(std::string_view content);

}  // namespace opgrid
