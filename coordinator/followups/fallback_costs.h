#pragma once

#include <cstdint>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// The arithmetic of the nodes that a whole model's result puts on the CPU.
uint64_t CountCpuOperations(const v1::Model& model, const v1::Result& placed);

/// Adds what the nodes on the CPU cost: the measures, the partitions and the ranked fallbacks. Only
/// a model with such nodes waits for a derivation.
Eventually<> AddFallbackCosts(const v1::Model& model, v1::Result& placed,
                              const FollowUpContext& context);

/// The same for each whole model of a column.
Eventually<> MeasureFallbacks(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
