#pragma once

#include <stop_token>

#include "coordinator/retention/policy.h"
#include "coordinator/runs/farm.h"
#include "opgrid/v1/farm_service.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Removes the runs and cached results that `policy` lets go, then the files that nothing leads to.
/// The farm may go on working meanwhile, on any coordinator, and it may be cut short at any point.
/// docs/storage.md says why that is safe. `policy.max_bytes` is left to FitToSize.
Expected<v1::CollectGarbageResponse> CollectGarbage(Farm& farm, const RetentionPolicy& policy,
                                                    bool dry_run, const std::stop_token& stop);

/// Of the files that stay because something leads to them.
inline uint64_t BytesNeeded(const v1::CollectGarbageResponse& outcome) {
  return outcome.kept().bytes() - outcome.recent().bytes();
}

}  // namespace opgrid
