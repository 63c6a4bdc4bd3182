#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/base/exit_status.h"

namespace opgrid {

/// The regressions if there is a baseline, and otherwise the findings.
size_t CountFailures(const v1::Report& report);

/// Each reason why the report is not the whole answer, as one line.
std::vector<std::string> ListGaps(const v1::Report& report);

/// Whether --fail-on makes a failure of a whole model's result.
bool IsFailedOn(const v1::Run& run, const v1::Result& whole);
size_t CountFailedOn(const v1::Report& report);

/// With a comparison, only its regressions count as findings. --fail-on counts with or without one.
ExitStatus StatusOf(const v1::Report& report);

/// The run finished and left no gap. It may have findings and regressions.
bool IsComplete(const v1::Report& report);

}  // namespace opgrid
