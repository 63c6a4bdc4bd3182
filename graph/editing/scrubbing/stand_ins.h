#pragma once

#include <cstdint>

#include "shared/models/value.h"

namespace opgrid {

/// Generated data of the same type and shape. All that it takes from the elements is their sign,
/// where they share one, and their size to a power of two, so that the model still computes sanely.
Value StandInFor(const Value& value, uint64_t seed);

}  // namespace opgrid
