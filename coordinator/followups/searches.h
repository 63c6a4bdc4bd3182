#pragma once

#include "coordinator/followups/budget.h"
#include "coordinator/followups/follow_up.h"

namespace opgrid {

// The follow-ups that explain findings and never change a verdict. Whatever goes wrong in them
// becomes a note on the finding. See docs/reduction.md.

/// Gives a culprit to each whole model's finding that no case explains.
Eventually<> ReduceModels(ColumnDraft& draft, const FollowUpContext& context);
/// Gives edges of support to the cases' findings and fallbacks.
Eventually<> SearchForEdges(ColumnDraft& draft, const FollowUpContext& context);

/// The search for one finding, which writes what it has found so far to `cell.result`.
Eventually<> Reduce(Cell& cell, Budget& budget, const FollowUpContext& context);
Eventually<> FindEdges(Cell& cell, Budget& budget, const FollowUpContext& context);

}  // namespace opgrid
