#pragma once

#include <string>

#include "report/analysis/chip_tables.h"
#include "report/summary/layout.h"

namespace opgrid {

/// A table for each of the first models, and what the figures mean.
std::string RenderChips(const ChipTables& chips, const std::string& run, const Layout& layout);

}  // namespace opgrid
