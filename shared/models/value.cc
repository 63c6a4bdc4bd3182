#include "shared/models/value.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <ranges>

#include "shared/base/text.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

constexpr size_t kElementsShown = 8;

uint64_t NearestSmallFloat(const ElementType& type, Number number) {
  uint64_t nearest = 0;
  Number least = std::numeric_limits<Number>::infinity();
  for (uint64_t code = 0; code < uint64_t{1} << type.bits; ++code) {
    const Number distance = std::abs(type.read(reinterpret_cast<const char*>(&code), 0) - number);
    if (distance < least) std::tie(least, nearest) = std::pair(distance, code);
  }
  return nearest;
}

uint64_t RoundToBfloat16(float number) {
  const auto bits = std::bit_cast<uint32_t>(number);
  return std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

uint64_t Encode(const ElementType& type, int bits, Number number) {
  if (type.kind == ElementType::Kind::kBool) return number != 0 ? 1 : 0;
  if (type.kind == ElementType::Kind::kInteger) {
    return number < 0 ? static_cast<int64_t>(number) : static_cast<uint64_t>(number);
  }
  if (bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  if (bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (type.code == kBfloat16) return RoundToBfloat16(static_cast<float>(number));
  if (type.code == kFloat16) {
    return std::bit_cast<uint16_t>(static_cast<_Float16>(static_cast<float>(number)));
  }
  return NearestSmallFloat(type, number);
}

size_t NumbersPerElement(const ElementType& type) {
  return type.kind == ElementType::Kind::kComplex ? 2 : 1;
}

std::string DescribeElement(const Value& tensor, size_t index) {
  const Number number = tensor.At(index);
  if (tensor.type == kBool) return number != 0 ? "true" : "false";
  if (tensor.Holds(ElementType::Kind::kInteger)) return std::format("{:.0f}", number);
  return std::format("{}", static_cast<float>(number));
}

}  // namespace

size_t Value::count() const { return CountElements(shape).value_or(0); }

Value MakeTensor(int32_t type, Sizes shape, const std::function<Number(size_t)>& number) {
  Value tensor{type, std::move(shape)};
  const ElementType& element = tensor.element();
  const size_t count = tensor.count() * NumbersPerElement(element);
  const int bits = element.bits / static_cast<int>(NumbersPerElement(element));
  std::string data(CountBytes(element, tensor.count()), '\0');
  for (size_t index = 0; index < count; ++index) {
    const uint64_t code = Encode(element, bits, number(index));
    char& first = data[index * bits / 8];
    if (bits >= 8) {
      std::memcpy(&first, &code, bits / 8);
    } else {
      first = static_cast<char>(first | ((code & ((1U << bits) - 1)) << (index * bits % 8)));
    }
  }
  tensor.data = Bytes::Own(std::move(data));
  return tensor;
}

Value MakeIntegers(std::span<const int64_t> integers) {
  return MakeTensor(kInt64, {std::ssize(integers)}, [&](size_t index) { return integers[index]; });
}

Value ConvertTensor(const Value& tensor, int32_t type) {
  const auto read = tensor.element().read;
  return MakeTensor(type, tensor.shape,
                    [&](size_t index) { return read(tensor.data.view.begin(), index); });
}

bool IsFinite(const Value& value) {
  return !value.IsFloat() ||
         std::ranges::all_of(Numbers(value), [](double each) { return std::isfinite(each); });
}

std::vector<double> Numbers(const Value& tensor) {
  const size_t count = tensor.count() * NumbersPerElement(tensor.element());
  const char* const data = tensor.data.view.data();
  if (tensor.type == kFloat32) return {std::from_range, tensor.floats()};
  std::vector<double> numbers(count);
  const auto read = tensor.element().read;
  for (size_t index = 0; index < count; ++index) {
    numbers[index] = static_cast<double>(read(data, index));
  }
  return numbers;
}

std::string DescribeType(const Value& value) {
  std::string type(ElementTypeName(value.type));
  if (value.kind == Value::Kind::kSequence) {
    type = "sequence of " + (value.elements.empty() ? type : DescribeType(value.elements[0]));
  } else if (value.kind == Value::Kind::kMap) {
    type = "map of " + Join(value.elements | std::views::transform(DescribeType), " to ");
  }
  return value.optional ? "optional " + type : type;
}

std::string DescribeShape(const Value& value) {
  if (value.absent) return "empty";
  if (value.IsTensor()) return FormatShape(value.shape);
  return std::format("({})", Join(value.elements | std::views::transform(DescribeShape)));
}

std::string DescribeElements(const Value& tensor) {
  if (!tensor.IsNumeric()) return DescribeType(tensor);
  if (tensor.shape.empty()) return DescribeElement(tensor, 0);
  std::vector<std::string> shown;
  for (size_t index = 0; index < std::min(tensor.count(), kElementsShown); ++index) {
    shown.push_back(DescribeElement(tensor, index));
  }
  if (tensor.count() > kElementsShown) shown.emplace_back("…");
  return std::format("[{}]", Join(shown));
}

}  // namespace opgrid
