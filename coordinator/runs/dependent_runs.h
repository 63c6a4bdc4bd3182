#pragma once

#include <string>

#include "coordinator/runs/farm.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// The digest of the plan that a dependent run takes. kInvalid unless its run has ended with one.
Expected<std::string> PlanOfParent(Farm& farm, const v1::Errand& parent);

/// Puts the columns of a finished dependent run into its run's matrix, if it is one that joins. A
/// column of the same toolchain is replaced. Safe to repeat.
Expected<> JoinColumns(Farm& farm, const v1::Errand& parent, const v1::Report& finished);

}  // namespace opgrid
