#pragma once

#include <stop_token>

#include "coordinator/retention/policy.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// The policy with as many of the newest runs as fit in `max_bytes`, and with the cached results
/// that those runs have used. With `keeps_newest`, one ended run stays whatever its size. It only
/// counts.
Expected<RetentionPolicy> FitToSize(Farm& farm, const RetentionPolicy& policy, bool keeps_newest,
                                    const std::stop_token& stop);

}  // namespace opgrid
