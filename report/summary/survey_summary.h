#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "report/summary/layout.h"

namespace opgrid {

/// How many operators work on each toolchain. Empty unless the run is a survey.
std::string RenderSupportTotals(const v1::Report& report, const Layout& layout);

/// Every limit of a few operators. Of many, a choice of the wrong results and crashes.
std::string RenderLimits(const v1::Report& report, const Layout& layout);

}  // namespace opgrid
