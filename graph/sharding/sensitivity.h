#pragma once

#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "graph/reference/reference.h"
#include "graph/sharding/generated.h"
#include "opgrid/v1/trial.pb.h"

// Measures how much of a result hangs on rounding. Every fragment here is of one node.
namespace opgrid {

/// How far a correct toolchain's view of a float input may be from ours.
struct Margin {
  /// Relative to the element.
  double relative = 0;
  /// The inputs were computed, so values that are equal or near zero here need not be there.
  bool computed = false;
};

/// What near ties and thresholds do to one output.
struct Nearness {
  /// One byte per element, if they decide any.
  std::string undecided;
  /// They may change its shape, or values anywhere in it.
  bool throughout = false;

  explicit operator bool() const { return throughout || !undecided.empty(); }
};

/// For a case, whose inputs are given exactly but may be rounded to half precision.
Margin CaseMargin(const Fragment& fragment);
/// For a node of a whole model, whose inputs may have been rounded at `precision`.
Margin ModelMargin(v1::Precision precision, bool rounded);

/// One for each output, or none at all if the operator is continuous.
std::vector<Nearness> FindNearness(const Fragment& fragment, const std::string& id,
                                   const std::vector<Value>& outputs, Margin margin,
                                   Reference& reference);

/// Moves each element of a float32 tensor by a few units in the last place, as another order of
/// summing would. Whole numbers and other values stay.
Value Shake(const Value& value, Dice& dice);

/// What to add to the tolerance for `plain`, given that shaking led to `shaken`. 0 if the usual
/// tolerance covers it, and infinite if nothing would.
double NoiseBetween(const Value& plain, const Value& shaken);

/// The noise of each output of a node that sums. Nothing for other nodes.
std::vector<double> MeasureNoise(const Fragment& fragment, const std::string& id,
                                 const std::vector<Value>& outputs, Reference& reference);

/// The largest magnitude among the finite elements.
double LargestMagnitude(const Value& tensor);

}  // namespace opgrid
