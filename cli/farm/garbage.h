#pragma once

#include <stop_token>

#include "cli/farm/farm_link.h"
#include "opgrid/v1/farm_service.pb.h"
#include "shared/base/error.h"
#include "shared/flags/retention_flags.h"

namespace opgrid {

/// Flags that are empty stay unset.
Expected<v1::CollectGarbageRequest> RequestFor(const RetentionFlags& flags);

/// On a local farm that had no other member, garbage goes at once, however young it is.
Expected<v1::CollectGarbageResponse> RequestCollection(const FarmLink& farm,
                                                       v1::CollectGarbageRequest request,
                                                       const std::stop_token& stop);

/// For the local farm: collects garbage if its disk is nearly full, and fails if that is not
/// enough.
Expected<> MakeRoom(const FarmLink& farm, const std::stop_token& stop);

/// For the local farm, whose coordinator would be stopped in the middle. A failure is only said.
void CollectIfDue(const FarmLink& farm, const std::stop_token& stop);

}  // namespace opgrid
