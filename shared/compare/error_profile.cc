#include "shared/compare/error_profile.h"

#include <utility>

namespace opgrid {
namespace {

uint64_t DivideRoundingUp(uint64_t count, uint64_t divisor) {
  return (count + divisor - 1) / divisor;
}

/// A small error on a small value can be wrong where a large one on a large value is not.
bool IsWorse(const Reading& left, const Reading& right) {
  return std::pair(left.IsWrong(), left.error) > std::pair(right.IsWrong(), right.error);
}

}  // namespace

v1::ErrorProfile ProfileOfShapes(const TensorView& expected, const TensorView& actual) {
  v1::ErrorProfile profile;
  profile.mutable_expected_shape()->Assign(expected.shape.begin(), expected.shape.end());
  profile.mutable_actual_shape()->Assign(actual.shape.begin(), actual.shape.end());
  return profile;
}

ErrorProfiler::ErrorProfiler(const TensorView& expected, const TensorView& actual)
    : profile_(ProfileOfShapes(expected, actual)) {
  profile_.set_step(DivideRoundingUp(expected.elements, kMostStretches));
  for (const int64_t size : expected.shape) {
    v1::ErrorAxis& axis = *profile_.add_axes();
    axis.set_step(DivideRoundingUp(size, kMostCountsPerAxis));
    axis.mutable_wrong()->resize(static_cast<int>(DivideRoundingUp(size, axis.step())), 0);
  }
}

void ErrorProfiler::Add(const Reading& reading) {
  const bool starts_stretch =
      !worst_ || worst_->element / profile_.step() != reading.element / profile_.step();
  if (starts_stretch) profile_.add_stretches();
  v1::ErrorStretch& stretch = *profile_.mutable_stretches()->rbegin();
  if (starts_stretch || IsWorse(reading, *worst_)) {
    worst_ = reading;
    stretch.set_element(reading.element);
    stretch.set_expected(static_cast<double>(reading.expected));
    stretch.set_actual(static_cast<double>(reading.actual));
    stretch.set_error(static_cast<double>(reading.error));
    stretch.set_allowed(static_cast<double>(reading.allowed));
  }
  if (!reading.IsWrong() || last_wrong_element_ == reading.element) return;
  last_wrong_element_ = reading.element;
  stretch.set_wrong(stretch.wrong() + 1);
  CountAlongAxes(reading.element);
}

void ErrorProfiler::CountAlongAxes(uint64_t element) {
  for (int index = profile_.axes_size() - 1; index >= 0; --index) {
    const auto size = static_cast<uint64_t>(profile_.expected_shape(index));
    v1::ErrorAxis& axis = *profile_.mutable_axes(index);
    ++(*axis.mutable_wrong())[static_cast<int>(element % size / axis.step())];
    element /= size;
  }
}

}  // namespace opgrid
