#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// A follow-up. A tool that cannot allocate memory gives an `error`, since the machine may be the
/// cause. For a tiny generated case it is more likely a wrong size inside the tool. That would
/// leave every survey of the toolchain incomplete, so the case is inconclusive instead.
Eventually<> DoubtFailedAllocation(Cell& cell, const FollowUpContext& context);

}  // namespace opgrid
