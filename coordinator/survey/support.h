#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// A follow-up. From a survey's cells to each operator's limits, with their causes and cures.
Eventually<> FindSupport(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
