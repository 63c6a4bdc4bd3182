#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Gives each whole model on an accelerator its number of nodes on the CPU, and their share of its
/// arithmetic.
Eventually<> MeasureCpuShares(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
