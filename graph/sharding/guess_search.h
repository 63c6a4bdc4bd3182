#pragma once

#include <optional>

#include "graph/sharding/inputs.h"
#include "graph/sharding/walker.h"

namespace opgrid {

/// A guess that gets the walk further than `first`, which gave `summary`. Nothing if there is none.
std::optional<Guess> ImproveGuess(const Inputs& inputs, Walker& walker, Guess first,
                                  const WalkSummary& summary);

}  // namespace opgrid
