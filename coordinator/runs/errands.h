#pragma once

#include <string>

#include "coordinator/runs/farm.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// The digest of the plan that an errand takes. kInvalid unless its run has ended with one.
Expected<std::string> PlanOfErrand(Farm& farm, const v1::Errand& errand);

/// Puts the columns of a finished errand into its run's matrix, if it is one that joins. A column
/// of the same toolchain is replaced. Safe to repeat.
Expected<> JoinColumns(Farm& farm, const v1::Errand& errand, const v1::Report& finished);

}  // namespace opgrid
