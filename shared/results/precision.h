#pragma once

#include <algorithm>

#include "opgrid/v1/trial.pb.h"

namespace opgrid {

/// A toolchain of that precision gives each tensor even steps, over a range that it calibrates.
inline bool IsQuantised(v1::Precision precision) {
  return precision == v1::PRECISION_INT8 || precision == v1::PRECISION_INT16;
}

/// How many steps such a tensor's range has.
inline double CountSteps(v1::Precision precision) {
  return precision == v1::PRECISION_INT16 ? 65535 : 255;
}

/// The one whose bounds are wider. int16 counts as float16.
inline v1::Precision Coarser(v1::Precision left, v1::Precision right) {
  const auto for_bounds = [](v1::Precision precision) {
    return precision == v1::PRECISION_INT16 ? v1::PRECISION_FLOAT16 : precision;
  };
  return std::max(for_bounds(left), for_bounds(right));
}

}  // namespace opgrid
