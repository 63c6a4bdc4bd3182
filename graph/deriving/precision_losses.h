#pragma once

#include <vector>

#include "graph/verifying/loaded_trial.h"
#include "opgrid/v1/derivation.pb.h"

namespace opgrid {

/// The nodes at which a precision may have ruined the trial, the likeliest first. `seen` is the
/// toolchain's mismatch. A loss of KIND_RANGE comes alone, since it was shown on the reference.
Expected<std::vector<v1::PrecisionLoss>> FindPrecisionLosses(const LoadedTrial& loaded,
                                                             v1::Precision precision,
                                                             const v1::Result& seen,
                                                             const DeriveContext& context);

}  // namespace opgrid
