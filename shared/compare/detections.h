#pragma once

#include <span>
#include <vector>

#include "shared/compare/task_measures.h"

namespace opgrid {

/// Whether a tensor of that shape can hold a detector's boxes and scores.
bool CanHoldDetections(std::span<const int64_t> shape, const v1::TaskMeasure& measure);

/// Counts the detections that both sides have, and those of the side that has more. Empty if the
/// reference's values do not fit a known layout.
std::optional<Agreement> CompareDetections(const OutputPair& output,
                                           const v1::TaskMeasure& measure);

}  // namespace opgrid
