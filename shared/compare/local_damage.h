#pragma once

#include <cstdint>
#include <optional>

#include "shared/compare/damage.h"

namespace opgrid {

/// Damage to a channel, a border, a tile or a few values. It divides the part into regions in
/// several ways, and looks for one that stands out from the others.
std::optional<FoundDamage> FindLocalDamage(const PartedOutput& output, int16_t part,
                                           const PartLimits& limits);

}  // namespace opgrid
