#pragma once

#include "coordinator/followups/follow_up.h"

namespace opgrid {

// The follow-ups that may change a cell's verdict. docs/follow-ups.md describes each.

Eventually<> ExcuseInvalidModel(Cell& cell, const FollowUpContext& context);
Eventually<> ConvertVersion(Cell& cell, const FollowUpContext& context);
Eventually<> WrapInContext(Cell& cell, const FollowUpContext& context);
Eventually<> TryAmongNeighbours(Cell& cell, const FollowUpContext& context);
Eventually<> TryModelConverted(Cell& cell, const FollowUpContext& context);
/// Those after it then see the inputs that the result's outputs belong to.
Eventually<> FocusOnWorstSample(Cell& cell, const FollowUpContext& context);
Eventually<> JudgePrecision(Cell& cell, const FollowUpContext& context);
Eventually<> SeekSecondOpinion(Cell& cell, const FollowUpContext& context);

/// For any trial that asks who is to blame: a mismatch that rounding explains is inconclusive.
Eventually<> ExcuseRounding(Cell& cell, const FollowUpContext& context);

}  // namespace opgrid
