#include "shared/tensors/element_type.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

Number Read(std::string_view type, uint64_t bits, size_t index = 0) {
  return FindElementType(type)->read(reinterpret_cast<const char*>(&bits), index);
}

// The figures are those of ONNX's pages on its float8 and float4 types.
TEST(ElementType, ReadsTheLargestValueOfEachSmallFloat) {
  EXPECT_EQ(Read("float16", 0x7BFF), 65504);
  EXPECT_EQ(Read("bfloat16", 0xC2F7), -123.5);
  EXPECT_EQ(Read("float8_e4m3fn", 0x7E), 448);
  EXPECT_EQ(Read("float8_e4m3fnuz", 0x7F), 240);
  EXPECT_EQ(Read("float8_e5m2", 0x7B), 57344);
  EXPECT_EQ(Read("float8_e5m2fnuz", 0x7F), 57344);
  EXPECT_EQ(Read("float4_e2m1fn", 0x7), 6);
}

TEST(ElementType, ReadsSubnormalsAndSpecials) {
  EXPECT_EQ(Read("float16", 0x0001), std::ldexp(1.0, -24));
  EXPECT_EQ(Read("float16", 0xFC00), -INFINITY);
  EXPECT_TRUE(std::isnan(Read("float8_e4m3fn", 0xFF)));
  EXPECT_TRUE(std::isnan(Read("float8_e5m2fnuz", 0x80)));
}

TEST(ElementType, UnpacksFromTheLowBitsUp) {
  EXPECT_EQ(Read("int4", 0x7F, 0), -1);
  EXPECT_EQ(Read("int4", 0x7F, 1), 7);
  EXPECT_EQ(Read("uint2", 0b1100'0000, 3), 3);
}

TEST(ElementType, KeepsNeighbouring64BitIntegersApart) {
  EXPECT_EQ(Read("uint64", UINT64_MAX) - Read("uint64", UINT64_MAX - 1), 1);
}

TEST(Layout, RefusesShapesThatCannotExist) {
  EXPECT_EQ(CountElements({}), 1);
  EXPECT_EQ(CountElements(std::to_array<int64_t>({1LL << 40, 1LL << 40, 0})), 0);
  EXPECT_FALSE(CountElements(std::to_array<int64_t>({1LL << 40, 1LL << 40})));
  EXPECT_FALSE(CountElements(std::to_array<int64_t>({-1})));
}

}  // namespace
}  // namespace opgrid
