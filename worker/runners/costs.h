#pragma once

#include <vector>

#include "opgrid/v1/result.pb.h"

// What a toolchain says of a whole model's cost, in the form that is stored.
namespace opgrid {

/// Sums up the times of several runs, in microseconds, as measures. A result that did not come from
/// real hardware gets none: a simulator's speed says nothing of the chip's.
void NoteTimes(std::vector<double> times, v1::Result& result);

/// Keeps the dearest layers if there are too many, in their order.
void KeepLayers(std::vector<v1::Layer> layers, v1::Result& result);

}  // namespace opgrid
