#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Adds the whole models that have their verdict to the draft's `activity`.
void AddEarlyAnswers(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
