#include "graph/editing/scrubbing/stand_ins.h"

#include <algorithm>
#include <cmath>

#include "graph/sharding/generated.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

double PowerOfTwoBelow(double size) {
  return size > 0 ? std::exp2(std::floor(std::log2(size))) : 0;
}

Interval IntervalLike(const Value& tensor) {
  if (!tensor.IsNumeric() || tensor.type == kBool) return {0, 1};
  Number lowest = std::numeric_limits<Number>::infinity();
  Number highest = -lowest;
  Number total = 0;
  for (size_t index = 0; index < tensor.count(); ++index) {
    const Number number = tensor.At(index);
    if (!std::isfinite(number)) continue;
    lowest = std::min(lowest, number);
    highest = std::max(highest, number);
    total += std::abs(number);
  }
  if (lowest > highest) return {-1, 1};
  if (tensor.Holds(ElementType::Kind::kInteger)) {
    if (tensor.element().bits <= 8 && highest - lowest > 1) return {-128, 255};
    // No wider than the original, so that an index stays in range and a divisor above 0.
    return {lowest > 0 ? 1 : -PowerOfTwoBelow(static_cast<double>(-lowest)),
            PowerOfTwoBelow(static_cast<double>(highest))};
  }
  const auto usual = static_cast<double>(total / tensor.count());
  const double size = usual > 0 ? PowerOfTwoBelow(usual) : 1;
  // A variance or a scale must stay above 0.
  if (lowest >= 0) return {size, 2 * size};
  return highest < 0 ? Interval{-2 * size, -size} : Interval{-2 * size, 2 * size};
}

}  // namespace

Value StandInFor(const Value& value, uint64_t seed) {
  Value stand_in = value;
  if (value.IsTensor()) {
    // Small seeds are those of generated inputs, which would come out as they were.
    stand_in.data = GenerateTensor(value.type, value.shape, IntervalLike(value), ~seed).data;
  }
  for (uint64_t index = 0; Value& element : stand_in.elements) {
    element = StandInFor(element, (seed << 16) + index++);
  }
  if (value.kind != Value::Kind::kMap) return stand_in;
  // Keys are distinct and sorted.
  Value& keys = stand_in.elements.front();
  std::string names;
  for (size_t key = 0; key < keys.count(); ++key) AppendString(names, std::format("{:09}", key));
  keys.data = keys.type == kString
                  ? Bytes::Own(std::move(names))
                  : MakeTensor(keys.type, keys.shape, [](size_t key) { return key; }).data;
  return stand_in;
}

}  // namespace opgrid
