#pragma once

#include <utility>

#include "graph/rewrites/term.h"

namespace opgrid {

/// What DynamicQuantizeLinear gives, as float32. The last two have the rank of the first.
struct DynamicSteps {
  Term steps;
  Term scale;
  Term zero;
};

/// The lowest and the highest number of an integer type.
std::pair<double, double> RangeOfIntegers(const ElementType& type);

/// The rank of `x` must be fixed.
DynamicSteps QuantiseDynamically(const Term& x);

}  // namespace opgrid
