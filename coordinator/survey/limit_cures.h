#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Names the rewrites that `fix` has for the operator. If the survey asks for it, searches for a
/// cure of the limit's first case instead, as `fix` would for such a node in a model.
Eventually<> LookForCure(const v1::Case& one, const v1::Column& column,
                         const FollowUpContext& context, v1::Limit& limit);

}  // namespace opgrid
