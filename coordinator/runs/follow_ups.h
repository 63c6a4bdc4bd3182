#pragma once

#include <array>
#include <string_view>

#include "coordinator/fixing/fixes.h"
#include "coordinator/followups/fallback_costs.h"
#include "coordinator/followups/model_and_cases.h"
#include "coordinator/followups/packer.h"
#include "coordinator/followups/searches.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "coordinator/survey/failed_allocation.h"
#include "coordinator/survey/support.h"

namespace opgrid {

// Every follow-up. A new one needs a line here, and nothing else outside its own file and header.

/// Each cell goes through these when its first result arrives. One that waits holds up the rest.
inline constexpr auto kCellFollowUps = std::to_array<FollowUp<Cell>>({
    ExcuseInvalidModel,
    ConvertVersion,
    WrapInContext,
    DoubtFailedAllocation,
    TryModelConverted,
    TryAmongNeighbours,
    FocusOnWorstSample,
    JudgePrecision,
    SeekSecondOpinion,
});

struct ColumnFollowUp {
  FollowUp<ColumnDraft> run;
  /// What the user reads while it waits.
  std::string_view phase;
};

/// Each column goes through these when all its cells have a verdict, since budgets are shared among
/// all findings. One that waits does not hold up the rest.
inline constexpr auto kColumnFollowUps = std::to_array<ColumnFollowUp>({
    {LetModelsOutrankCases},
    {MeasureFallbacks, "measuring fallbacks"},
    {ReduceModels, "reducing"},
    {RunCulpritsAlone, "checking culprits"},
    {BlameLoneCulprits, "checking culprits"},
    {SearchForEdges, "searching for edges"},
    {FixModels, "fixing"},
    {FindSupport, "searching for limits"},
});

}  // namespace opgrid
