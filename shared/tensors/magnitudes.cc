#include "shared/tensors/magnitudes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace opgrid {
namespace {

constexpr float kInfiniteFloat = std::numeric_limits<float>::infinity();

/// Without their signs, floats are ordered as their bits are, with NaN past infinity.
int32_t LargestBitsUpTo(std::string_view floats, int32_t most) {
  int32_t largest = 0;
  for (size_t at = 0; at < floats.size() / sizeof(float); ++at) {
    int32_t bits = 0;
    std::memcpy(&bits, &floats[at * sizeof(float)], sizeof(float));
    bits &= INT32_MAX;
    largest = std::max(largest, bits & -static_cast<int32_t>(bits <= most));
  }
  return largest;
}

}  // namespace

float LargestFloatBelow(std::string_view floats, double bound) {
  auto most = static_cast<float>(std::min<double>(bound, std::numeric_limits<float>::max()));
  if (most >= bound) most = std::nextafter(most, -kInfiniteFloat);
  return std::bit_cast<float>(LargestBitsUpTo(floats, std::bit_cast<int32_t>(most)));
}

bool HoldsNanFloat(std::string_view floats) {
  return LargestBitsUpTo(floats, INT32_MAX) > std::bit_cast<int32_t>(kInfiniteFloat);
}

}  // namespace opgrid
