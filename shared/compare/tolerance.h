#pragma once

#include <limits>

#include "opgrid/v1/trial.pb.h"
#include "shared/tensors/tensor_view.h"

namespace opgrid {

/// docs/verdicts.md states these figures and their reasons.
struct Tolerance {
  static constexpr double kAny = std::numeric_limits<double>::infinity();

  /// An element may be off by `relative` of itself plus `of_scale` of the tensor's scale, and
  /// always by `floor`.
  double relative = 0;
  double of_scale = 0;
  double floor = 0;
  /// What a mask may be off by, of itself.
  double of_mask = 0;
  /// The error's norm over the reference's norm.
  double overall = kAny;
  /// Values beyond this cannot be held, so nothing is expected of them.
  double largest_value = kAny;
  /// The share of integer or boolean elements that rounding alone could plausibly flip.
  double flips = 0;
};

Tolerance ChooseTolerance(const v1::Trial& trial, const v1::ExpectedOutput& output,
                          v1::Precision toolchain);

// These two are for outputs that both come from the reference. `is_half` says that some of the
// arithmetic has 16 bits or fewer.

/// An edit or a rewrite may compute in another way.
Tolerance ToleranceOfEdit(bool is_half);
/// A derived trial has the same operators, so only another order of summing may show.
Tolerance ToleranceOfDerivedTrial(bool is_half);

/// The magnitude from which a value is a mask, such as -1e9 among attention scores. Infinity for a
/// tensor that has none.
Number MaskThreshold(const TensorView& reference);

/// What any element below `mask_from` may be off by, besides its relative share.
Number AbsoluteTolerance(const Tolerance& tolerance, const TensorView& reference, Number mask_from);

}  // namespace opgrid
