#pragma once

#include <string>

#include "opgrid/v1/run.pb.h"
#include "report/formats/next_command.h"
#include "shared/terminal/terminal.h"

namespace opgrid {

/// The report for a person: whether each model works, the matrix, the findings by cause, what was
/// not tested, and what changed between versions. It is cut to about one screen unless `everything`
/// is set.
std::string RenderSummary(const v1::Report& report, const Terminal& terminal, bool everything,
                          const CommandHints& hints = {});

}  // namespace opgrid
