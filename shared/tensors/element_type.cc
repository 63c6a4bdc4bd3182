#include "shared/tensors/element_type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace opgrid {
namespace {

constexpr Number kNan = std::numeric_limits<Number>::quiet_NaN();
constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

template <typename T>
Number ReadNative(const char* data, size_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof(T), sizeof(T));
  return static_cast<Number>(value);
}

/// Elements narrower than a byte are packed from the low bits up.
template <int Bits>
int ReadBits(const char* data, size_t index) {
  const size_t offset = index * Bits;
  uint16_t word = 0;
  std::memcpy(&word, data + offset / 8, (Bits + 7) / 8);
  return (word >> (offset % 8)) & ((1 << Bits) - 1);
}

template <int Bits, bool Signed>
Number ReadPacked(const char* data, size_t index) {
  const int bits = ReadBits<Bits>(data, index);
  return Signed && (bits >> (Bits - 1)) != 0 ? bits - (1 << Bits) : bits;
}

/// Which bit patterns of a small float are not numbers.
enum class Specials { kIeee, kAllOnesIsNan, kMinusZeroIsNan, kNone };

template <int ExponentBits, int MantissaBits, int Bias, Specials Reserved>
Number ReadSmallFloat(const char* data, size_t index) {
  constexpr int kSign = 1 << (ExponentBits + MantissaBits);
  const int bits = ReadBits<1 + ExponentBits + MantissaBits>(data, index);
  const int exponent = (bits & (kSign - 1)) >> MantissaBits;
  const int mantissa = bits & ((1 << MantissaBits) - 1);
  const Number sign = (bits & kSign) != 0 ? -1 : 1;

  if (Reserved == Specials::kIeee && exponent == (1 << ExponentBits) - 1) {
    return mantissa == 0 ? sign * kInfinity : kNan;
  }
  if (Reserved == Specials::kAllOnesIsNan && (bits & (kSign - 1)) == kSign - 1) return kNan;
  if (Reserved == Specials::kMinusZeroIsNan && bits == kSign) return kNan;
  const int leading_one = exponent == 0 ? 0 : 1 << MantissaBits;
  // A power of two from its bits, since ldexp would take most of the time.
  const uint64_t biased = std::max(exponent, 1) - Bias - MantissaBits + 1023;
  return sign * ((leading_one + mantissa) * std::bit_cast<double>(biased << 52U));
}

Number ReadPowerOfTwo(const char* data, size_t index) {
  const int bits = ReadBits<8>(data, index);
  return bits == 255 ? kNan : std::ldexp(1.0, bits - 127);
}

using enum ElementType::Kind;
using enum Specials;

constexpr auto kElementTypes = std::to_array<ElementType>({
    {1, "float32", kFloat, 32, ReadNative<float>},
    {2, "uint8", kInteger, 8, ReadNative<uint8_t>},
    {3, "int8", kInteger, 8, ReadNative<int8_t>},
    {4, "uint16", kInteger, 16, ReadNative<uint16_t>},
    {5, "int16", kInteger, 16, ReadNative<int16_t>},
    {6, "int32", kInteger, 32, ReadNative<int32_t>},
    {7, "int64", kInteger, 64, ReadNative<int64_t>},
    {8, "string", kString, 0, nullptr},
    {9, "bool", kBool, 8, ReadNative<uint8_t>},
    {10, "float16", kFloat, 16, ReadSmallFloat<5, 10, 15, kIeee>},
    {11, "float64", kFloat, 64, ReadNative<double>},
    {12, "uint32", kInteger, 32, ReadNative<uint32_t>},
    {13, "uint64", kInteger, 64, ReadNative<uint64_t>},
    {14, "complex64", kComplex, 64, ReadNative<float>},
    {15, "complex128", kComplex, 128, ReadNative<double>},
    {16, "bfloat16", kFloat, 16, ReadSmallFloat<8, 7, 127, kIeee>},
    {17, "float8_e4m3fn", kFloat, 8, ReadSmallFloat<4, 3, 7, kAllOnesIsNan>},
    {18, "float8_e4m3fnuz", kFloat, 8, ReadSmallFloat<4, 3, 8, kMinusZeroIsNan>},
    {19, "float8_e5m2", kFloat, 8, ReadSmallFloat<5, 2, 15, kIeee>},
    {20, "float8_e5m2fnuz", kFloat, 8, ReadSmallFloat<5, 2, 16, kMinusZeroIsNan>},
    {21, "uint4", kInteger, 4, ReadPacked<4, false>},
    {22, "int4", kInteger, 4, ReadPacked<4, true>},
    {23, "float4_e2m1fn", kFloat, 4, ReadSmallFloat<2, 1, 1, kNone>},
    {24, "float8_e8m0fnu", kFloat, 8, ReadPowerOfTwo},
    {25, "uint2", kInteger, 2, ReadPacked<2, false>},
    {26, "int2", kInteger, 2, ReadPacked<2, true>},
});

const ElementType* FindBy(const auto& key, auto member) {
  const auto* const found = std::ranges::find(kElementTypes, key, member);
  return found == kElementTypes.end() ? nullptr : found;
}

}  // namespace

const ElementType* FindElementType(int32_t code) { return FindBy(code, &ElementType::code); }

const ElementType* FindElementType(std::string_view name) {
  return FindBy(name, &ElementType::name);
}

std::string_view ElementTypeName(int32_t code) {
  const ElementType* type = FindElementType(code);
  return type == nullptr ? "unknown" : type->name;
}

}  // namespace opgrid
