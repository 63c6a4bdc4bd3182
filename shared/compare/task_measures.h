#pragma once

#include <optional>
#include <span>
#include <vector>

#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// What one sample gives to a measure. A share is pooled over the samples, and of any other
/// measure the lowest counts.
struct Agreement {
  double agreed = 0;
  double compared = 0;
};

/// One output, from the reference and from a toolchain.
struct OutputPair {
  std::span<const int64_t> shape;
  std::vector<double> want;
  std::vector<double> got;
  /// An input that says which tokens count. Empty for most models.
  std::vector<double> mask;
};

bool IsShare(v1::TaskMeasure::Kind kind);

/// Null if the trial has no measure, or lacks its output.
const v1::ExpectedOutput* MeasuredOutput(const v1::Trial& trial);

/// Fails unless the trial's measure, if it has one, can be taken of its output.
Expected<> CheckTaskMeasure(const v1::Trial& trial);

/// The measure must have passed that check. Empty if it says nothing about these values.
std::optional<Agreement> TakeMeasure(const v1::TaskMeasure& measure, const OutputPair& output);

}  // namespace opgrid
