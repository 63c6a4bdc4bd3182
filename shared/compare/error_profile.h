#pragma once

#include <cstdint>
#include <optional>

#include "opgrid/v1/error_profile.pb.h"
#include "shared/tensors/tensor_view.h"

namespace opgrid {

/// One number of an output, beside what it should be.
struct Reading {
  uint64_t element;
  Number expected;
  Number actual;
  /// Infinite where a NaN or an infinity is not matched.
  Number error;
  Number allowed;

  bool IsWrong() const { return !(error <= allowed); }
};

/// All that can be said of tensors whose numbers cannot be paired.
v1::ErrorProfile ProfileOfShapes(const TensorView& expected, const TensorView& actual);

/// Boils the readings of a tensor down to a profile of bounded size.
class ErrorProfiler {
 public:
  static constexpr uint64_t kMostStretches = 64;
  static constexpr uint64_t kMostCountsPerAxis = 32;

  /// The tensors are not empty.
  ErrorProfiler(const TensorView& expected, const TensorView& actual);

  /// Takes readings in the order of their elements.
  void Add(const Reading& reading);

  const v1::ErrorProfile& profile() const { return profile_; }

 private:
  void CountAlongAxes(uint64_t element);

  v1::ErrorProfile profile_;
  /// Of the last stretch.
  std::optional<Reading> worst_;
  /// The two halves of a complex element count once.
  std::optional<uint64_t> last_wrong_element_;
};

}  // namespace opgrid
