#include "shared/tensors/magnitudes.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <vector>

namespace opgrid {
namespace {

std::string_view RawFloats(const std::vector<float>& floats) {
  return {reinterpret_cast<const char*>(floats.data()), floats.size() * sizeof(float)};
}

TEST(Magnitudes, TheBoundItselfIsLeftOut) {
  const std::vector<float> floats = {1, -3, NAN, 8192, -INFINITY, -FLT_MAX, 0.1F};
  EXPECT_EQ(LargestFloatBelow(RawFloats(floats), INFINITY), FLT_MAX);
  EXPECT_EQ(LargestFloatBelow(RawFloats(floats), 8192.0001), 8192);
  EXPECT_EQ(LargestFloatBelow(RawFloats(floats), 8192), 3);
  // The float nearest to 0.1 is above it.
  EXPECT_EQ(LargestFloatBelow(RawFloats(floats), 0.1), 0);
  EXPECT_EQ(LargestFloatBelow({}, INFINITY), 0);
}

TEST(Magnitudes, EveryPlaceCounts) {
  for (size_t at = 0; at < 37; ++at) {
    std::vector<float> floats(37, INFINITY);
    floats[at] = -2;
    EXPECT_EQ(LargestFloatBelow(RawFloats(floats), INFINITY), 2);
    EXPECT_FALSE(HoldsNanFloat(RawFloats(floats)));
    floats[at] = -NAN;
    EXPECT_TRUE(HoldsNanFloat(RawFloats(floats)));
  }
}

}  // namespace
}  // namespace opgrid
