#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "report/summary/layout.h"

namespace opgrid {

/// What each toolchain broke and fixed, and whether to upgrade to it: against the baseline or,
/// without one, against the version before. Empty if there is nothing to compare.
std::string RenderChangelog(const v1::Report& report, const Layout& layout);

}  // namespace opgrid
