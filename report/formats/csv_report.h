#pragma once

#include <string>

#include "report/analysis/grid.h"

namespace opgrid {

/// One record for each gap and each cell. docs/reports.md has the columns.
std::string RenderCsv(const Grid& grid);

}  // namespace opgrid
