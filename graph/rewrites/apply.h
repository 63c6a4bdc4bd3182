#pragma once

#include "graph/reference/reference.h"
#include "graph/rewrites/rewrite_state.h"
#include "opgrid/v1/rewriting.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Rewrites those of the step's nodes that it can, and leaves the model sorted and pruned. If it
/// can rewrite none, the error is kInvalid and says why, and the workpiece is of no more use.
Expected<v1::AppliedStep> ApplyRewrite(const v1::RewriteStep& step, RewriteState& state,
                                       Reference& reference);

}  // namespace opgrid
