#include "shared/compare/tolerance.h"

#include <algorithm>
#include <bitset>
#include <cmath>

#include "shared/results/precision.h"
#include "shared/tensors/magnitudes.h"

namespace opgrid {
namespace {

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

bool HasFloatInput(const v1::Trial& trial) {
  return std::ranges::any_of(trial.inputs(), [&](const v1::NamedValue& input) {
    // The glue's float input must not excuse an operator that has only integers.
    if (std::ranges::contains(trial.glue(), input.name())) return false;
    const ElementType* type = FindElementType(input.value().tensor().element_type());
    return type != nullptr && type->kind == ElementType::Kind::kFloat;
  });
}

/// The largest magnitude below `limit`.
Number LargestBelow(const TensorView& tensor, Number limit) {
  const auto bound = static_cast<double>(limit);
  if (tensor.type.name == "float32") return LargestFloatBelow(tensor.data, bound);
  double largest = 0;
  for (uint64_t index = 0, end = tensor.Numbers(); index < end; ++index) {
    const double magnitude = std::abs(static_cast<double>(tensor.At(index)));
    if (magnitude > largest && magnitude < bound) largest = magnitude;
  }
  return largest;
}

PartLimits LimitsOfParts(v1::Precision precision) {
  switch (precision) {
    case v1::PRECISION_FLOAT16:
      return {.error = 0.05,
              .pattern = 0.02,
              .region = 0.15,
              .spread = 2,
              .spike = 0.25,
              .faint_probability = 0.1,
              .faint_region = 0.3};
    case v1::PRECISION_BFLOAT16:
    case v1::PRECISION_INT8:
      return {.error = 0.3,
              .pattern = 0.15,
              .region = 0.6,
              .spread = 16,
              .spike = 0.6,
              .probability = 0.25,
              .least_probability_norm = 0.25};
    default:
      return {.error = 0.01, .pattern = 0.002, .region = 0.01, .spread = 1, .spike = 0.01};
  }
}

Tolerance ToleranceFor(v1::Precision precision, const v1::Trial& trial) {
  Tolerance tolerance = ForOneCase(precision);
  tolerance.of_mask = std::max(tolerance.relative, tolerance.of_scale);
  if (!trial.whole_model()) return tolerance;

  PartLimits& limits = tolerance.parts.emplace(LimitsOfParts(precision));
  // Noise shows nothing in a detector, so there small probabilities are all that can be judged.
  if (trial.generated_inputs()) limits.least_probability_norm = 0;
  if (const double bound = trial.max_error(); bound > 0) {
    limits.error = tolerance.flips = bound;
    for (double* local : {&limits.pattern, &limits.region, &limits.spike}) {
      *local = std::max(*local, bound);
    }
  } else if (precision <= v1::PRECISION_FLOAT32) {
    return tolerance;
  }
  // After many coarse layers single elements stray far, so only parts are judged.
  tolerance.of_scale = tolerance.overall = Tolerance::kAny;
  return tolerance;
}

}  // namespace

Tolerance ChooseTolerance(const v1::Trial& trial, const v1::ExpectedOutput& output,
                          v1::Precision toolchain) {
  v1::Precision own = trial.precision();
  // One quantised operator is exact but for its last rounding, which the step covers.
  if (own == v1::PRECISION_INT8 && !trial.whole_model() && output.step() > 0) {
    own = v1::PRECISION_FLOAT32;
  }
  Tolerance tolerance = ToleranceFor(Coarser(own, toolchain), trial);
  if (toolchain == v1::PRECISION_INT16) tolerance.largest_value = Tolerance().largest_value;
  // In one operator, only a toolchain that rounds float inputs further can flip an integer.
  if (!trial.whole_model() && (Coarser(own, toolchain) == own || !HasFloatInput(trial)))
    tolerance.flips = 0;
  return tolerance;
}

Tolerance ToleranceOfEdit(bool is_half) {
  const double relative = is_half ? 1e-2 : 1e-3;
  return {.relative = relative, .of_scale = relative / 10, .of_mask = relative};
}

Tolerance ToleranceOfDerivedTrial(bool is_half) {
  const double share = is_half ? 2e-3 : 1e-5;
  return {.of_scale = share, .of_mask = share};
}

Number AbsoluteTolerance(const Tolerance& tolerance, const TensorView& reference,
                         Number mask_from) {
  if (tolerance.of_scale == Tolerance::kAny) return tolerance.of_scale;
  return std::max<Number>(tolerance.of_scale * LargestBelow(reference, mask_from), tolerance.floor);
}

Number MaskThreshold(const TensorView& reference) {
  // The smallest mask in common use is -10000, and ordinary values lie well below a mask.
  constexpr int kSmallestMaskExponent = 13;
  constexpr int kGapExponents = 6;
  constexpr int kExponents = 1024;

  constexpr Number kNone = std::numeric_limits<Number>::infinity();
  if (LargestBelow(reference, kNone) < 1 << kSmallestMaskExponent) return kNone;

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
  return kNone;
}

}  // namespace opgrid
