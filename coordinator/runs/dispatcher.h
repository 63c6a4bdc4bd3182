#pragma once

#include <stop_token>

#include "coordinator/runs/farm.h"

namespace opgrid {

/// Gives each unfinished run that no other coordinator drives a thread of its own, until stopped.
/// Meanwhile it relays Redis's news to `farm.news`.
void DispatchRuns(Farm& farm, const std::stop_token& stop);

}  // namespace opgrid
