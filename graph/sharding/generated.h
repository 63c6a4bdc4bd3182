#pragma once

#include <cstdint>
#include <random>

#include "shared/models/value.h"

namespace opgrid {

/// The same numbers with every standard library, which the standard's distributions do not give.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  /// In [low, high).
  double Between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

/// Floats lie in [low, high), and integers in [low, high].
struct Interval {
  double low = 0;
  double high = 0;
};

/// Within the interval, as far as the type allows. Strings are common words.
Value GenerateTensor(int32_t type, const Sizes& shape, Interval interval, uint64_t seed);

}  // namespace opgrid
