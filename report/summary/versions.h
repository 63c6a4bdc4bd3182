#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/cells.h"
#include "report/summary/layout.h"

namespace opgrid {

// Where the models and cases stand, over a toolchain's versions. Each text may be empty.

/// The models, by the newest version of each family on which they work.
std::string RenderNewestWorking(const v1::Report& report, const Layout& layout);

/// The findings of each family's newest version, by the models that they hold up.
std::string RenderRanking(const v1::Report& report, const Layout& layout);

/// A table of the cases and models that are bad in some of a family's versions, but not in all.
std::string RenderHistories(const v1::Report& report, const Layout& layout);

/// One subject's verdicts, as a line for each family that has several versions.
std::string RenderHistory(const v1::Report& report, const Subject& subject);

}  // namespace opgrid
