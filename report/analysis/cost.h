#pragma once

#include <string>

#include "opgrid/v1/result.pb.h"

namespace opgrid {

/// How a whole model is cut up, and the vendor's estimate. Empty if it has no node on the CPU and
/// no estimate.
std::string DescribeCost(const v1::Result& placed);

}  // namespace opgrid
