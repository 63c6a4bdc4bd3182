#pragma once

#include "graph/rewrites/term.h"

namespace opgrid {

/// What DynamicQuantizeLinear gives, as float32. The last two have the rank of the first.
struct DynamicSteps {
  Term steps;
  Term scale;
  Term zero;
};

/// The rank of `x` must be fixed.
DynamicSteps QuantiseDynamically(const Term& x);

}  // namespace opgrid
