#pragma once

#include <limits>
#include <optional>

#include "opgrid/v1/trial.pb.h"
#include "shared/tensors/tensor_view.h"

namespace opgrid {

inline constexpr double kLargestFloat16 = 65504;

// docs/judging.md states these figures and their reasons.

/// Each error here is the norm of the difference over the norm of the reference.
struct PartLimits {
  /// For a whole part.
  double error = 0;
  /// An error with a pattern, such as a wrong gain, is damage from here on.
  double pattern = 0;
  /// For a channel or a region that stands out from the rest.
  double region = 0;
  /// How many values must share a region's error. Noise on a few large values is no damage.
  double spread = 1;
  /// For one value, as a share of the largest in its part.
  double spike = 0;
  /// A probability that is off by less changes no decision. 0 where precision allows more care.
  double probability = 0;
  /// A region of probabilities that are each off by less than this gets the bound `faint_region`.
  /// Small ones have large relative errors, and among thousands of rows some will stand out.
  double faint_probability = 0;
  double faint_region = 0;
  /// The least norm of a part that holds probabilities, so that a photo may show nothing.
  double least_probability_norm = 0;
};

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
  /// Set for a whole model, whose outputs are judged part by part.
  std::optional<PartLimits> parts;
};

/// `toolchain` is the precision that the toolchain computes in.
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
