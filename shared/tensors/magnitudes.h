#pragma once

#include <string_view>

// Passes over all of a tensor's raw float32 data, which the compiler vectorises.
namespace opgrid {

/// The largest magnitude below `bound`, or 0. No NaN is below it.
float LargestFloatBelow(std::string_view floats, double bound);

bool HoldsNanFloat(std::string_view floats);

}  // namespace opgrid
