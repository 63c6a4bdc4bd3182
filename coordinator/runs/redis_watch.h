#pragma once

#include <stop_token>

#include "coordinator/runs/farm.h"

namespace opgrid {

/// Relays Redis's news to `farm.news` until stopped, and follows Redis through restarts and
/// failovers.
void KeepAttendingToRedis(const std::stop_token& stop, Farm& farm);

}  // namespace opgrid
