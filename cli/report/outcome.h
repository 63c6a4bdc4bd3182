#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "shared/program/exit_status.h"

namespace opgrid {

/// Each reason why the report is not the whole answer, as one line.
std::vector<std::string> ListGaps(const v1::Report& report);

ExitStatus StatusOf(const v1::Report& report);

}  // namespace opgrid
