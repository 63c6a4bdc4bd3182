#pragma once

#include <string>
#include <vector>

#include "coordinator/followups/follow_up.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// A follow-up. Gives one fix for each model, if the submission asks for them.
Eventually<> FixModels(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
