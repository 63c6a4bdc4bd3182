#pragma once

#include "coordinator/followups/follow_up.h"
#include "coordinator/followups/search.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

// The follow-ups that explain findings and never change a verdict. See docs/reduction.md.
namespace opgrid {

/// Adds culprits and edges of support to a column whose every cell is concluded, as far as the
/// results so far allow. Whatever goes wrong becomes a note on the finding.
void NarrowFindings(v1::Column& column, const FollowUpContext& context);

/// Each writes what it has found to `cell.result`. The error says why it did not finish.
Expected<> Reduce(Cell& cell, Budget& budget, const FollowUpContext& context);
Expected<> FindEdges(Cell& cell, Budget& budget, const FollowUpContext& context);

}  // namespace opgrid
