#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "graph/core/fragment.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/results/precision.h"

namespace opgrid {

/// Where a precision puts the elements of one tensor.
class RoundingGrid {
 public:
  RoundingGrid(const Value& tensor, v1::Precision precision, bool by_channel)
      : numbers_(Numbers(tensor)), span_(std::max<size_t>(1, numbers_.size())) {
    if (!IsQuantised(precision)) {
      const int32_t type = precision == v1::PRECISION_FLOAT16 ? kFloat16 : kBfloat16;
      relative_ = type == kFloat16 ? 0x1p-11 : 0x1p-8;
      nearest_ = Numbers(ConvertTensor(tensor, type));
      return;
    }
    if (by_channel && !numbers_.empty()) span_ /= tensor.shape.front();
    for (const auto channel : numbers_ | std::views::chunk(span_)) {
      double largest = 0;
      for (const double x : channel) {
        largest = std::max(largest, std::isfinite(x) ? std::abs(x) : 0);
      }
      const double step = steps_.emplace_back(largest / std::floor(CountSteps(precision) / 2));
      for (const double x : channel) nearest_.push_back(step > 0 ? std::round(x / step) * step : x);
    }
  }

  double Nearest(size_t at) const { return nearest_[at]; }

  /// The most by which rounding moves an element like this one.
  double HalfStep(size_t at) const {
    const double x = numbers_[at];
    if (x == 0 || !std::isfinite(x)) return 0;
    if (!steps_.empty()) return steps_[at / span_] / 2;
    return x == nearest_[at] ? 0 : relative_ * std::abs(x);
  }

 private:
  std::vector<double> numbers_;
  std::vector<double> nearest_;
  size_t span_;
  std::vector<double> steps_;
  double relative_ = 0;
};

/// A disturbance for a walk: what a node has computed, rounded to the nearest.
inline Value RoundActivation(const Operand& computed, v1::Precision precision) {
  const Value& exact = computed.value;
  if (computed.constant || !exact.IsFloat() || exact.optional) return exact;
  const RoundingGrid grid(exact, precision, false);
  return MakeTensor(exact.type, exact.shape, [&](size_t at) { return grid.Nearest(at); });
}

}  // namespace opgrid
