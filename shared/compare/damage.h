#pragma once

#include <functional>
#include <optional>
#include <string>

#include "opgrid/v1/result.pb.h"
#include "shared/compare/parts.h"

namespace opgrid {

// Noise is spread over a part, and has no pattern. Damage has one, and no other data would avoid
// it.

struct FoundDamage {
  v1::Damage kind = v1::DAMAGE_UNSPECIFIED;
  /// Completes "the values at [:, 4] …".
  std::string description;
  /// Which of the part's elements it covers. Null for all.
  std::function<bool(size_t element)> covers;
};

/// Damage to all of a part: too few levels, a wrong gain, or a shift.
std::optional<FoundDamage> FindDamageToPart(const PartedOutput& output, int16_t part,
                                            const PartLimits& limits);

/// The factor by which the values are off, if that explains most of their error.
std::optional<double> FindGain(const Sums& sums);

}  // namespace opgrid
