#include "worker/compare/tolerance.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace opgrid {
namespace {

constexpr double kLargestFloat16 = 65504;

Tolerance ForOneCase(v1::Precision precision) {
  switch (precision) {
    case v1::PRECISION_FLOAT16:
      // Hardware often flushes float16's subnormals, which begin at 6.1e-5, to zero.
      return {.relative = 1e-2,
              .of_scale = 1e-2,
              .floor = 1e-4,
              .largest_value = kLargestFloat16,
              .flips = 0.02};
    case v1::PRECISION_BFLOAT16:
      return {.relative = 4e-2, .of_scale = 4e-2, .floor = 1e-6, .flips = 0.1};
    case v1::PRECISION_INT8:
      return {.of_scale = 0.1, .floor = 1e-4, .overall = 0.25, .flips = 0.1};
    default:
      return {.relative = 1e-3, .of_scale = 1e-4, .floor = 1e-6};
  }
}

}  // namespace

Tolerance ToleranceFor(v1::Precision precision, bool whole_model) {
  Tolerance tolerance = ForOneCase(precision);
  tolerance.of_mask = std::max(tolerance.relative, tolerance.of_scale);
  if (!whole_model || precision <= v1::PRECISION_FLOAT32) return tolerance;
  // After many coarse layers single elements stray far, so only the whole is judged.
  tolerance.of_scale = Tolerance::kAny;
  tolerance.overall = precision == v1::PRECISION_FLOAT16 ? 0.05 : 0.35;
  tolerance.flips = 1;
  return tolerance;
}

Number MaskThreshold(const TensorView& reference) {
  // The smallest mask in common use is -10000, and ordinary values lie well below a mask.
  constexpr int kSmallestMaskExponent = 13;
  constexpr int kGapExponents = 6;
  constexpr int kExponents = 1024;

  std::bitset<kExponents> occupied;
  for (uint64_t index = 0; index < reference.Numbers(); ++index) {
    const auto value = static_cast<double>(reference.At(index));
    if (std::isfinite(value)) occupied.set(std::abs(value) < 1 ? 0 : std::ilogb(value));
  }
  // Large values with nothing below them are ordinary ones.
  int below = kExponents;
  for (int exponent = 0; exponent < kExponents; ++exponent) {
    if (!occupied[exponent]) continue;
    if (exponent >= kSmallestMaskExponent && exponent - below >= kGapExponents) {
      return std::ldexp(Number{1}, exponent);
    }
    below = exponent;
  }
  return std::numeric_limits<Number>::infinity();
}

}  // namespace opgrid
