#pragma once

#include "coordinator/store/state.h"
#include "shared/base/error.h"

namespace opgrid {

/// Rebuilds the unfinished runs' queues, once after each start of Redis. mending.lua says why.
Expected<> MendAfterRestart(State& state);

}  // namespace opgrid
