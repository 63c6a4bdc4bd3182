#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/sharding/schedule.h"

namespace opgrid {

/// A node whose values may not fit a precision, on any data.
struct RangeRisk {
  /// Completes "Concat 'detections' …".
  std::string cause;
  /// It lies inside the operator, so its outputs do not show it.
  bool is_inside = false;
  /// The lower, the likelier that it is what ruins the model.
  int rank = 0;
};

/// Looks at the ranges of each node in one walk through a model.
class RangeChecker {
 public:
  explicit RangeChecker(v1::Precision precision) : precision_(precision) {}

  std::optional<RangeRisk> Check(const Step& step, Scope& scope);

 private:
  struct Constant {
    std::string name;
    double magnitude = 0;
  };

  /// The largest constant that still shows in the node's first output.
  Constant FollowConstant(const Step& step, Scope& scope);

  const v1::Precision precision_;
  /// By the name of a value.
  std::unordered_map<std::string_view, Constant> constants_;
};

/// The lowest and the highest value of each channel. Those are on axis 1 of a tensor with four axes
/// or more, and otherwise on the last.
std::vector<std::pair<double, double>> RangesOfChannels(const Value& tensor);

/// Completes "Conv 'a' …" if a few channels or values take most of the int8 steps. Otherwise empty.
std::string DescribeUnevenness(const Value& tensor, v1::Precision precision);

/// The tensor as a toolchain of that precision holds it. At float16, a value that is too large
/// becomes an infinity or, with `saturates`, the largest that there is.
Value FitIntoRange(const Value& tensor, v1::Precision precision, bool saturates);

}  // namespace opgrid
