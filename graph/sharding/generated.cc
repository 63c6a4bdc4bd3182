#include "graph/sharding/generated.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "shared/tensors/layout.h"

namespace opgrid {

Value GenerateTensor(int32_t type, const Sizes& shape, Interval interval, uint64_t seed) {
  Dice dice(seed);
  Value tensor{type, shape};
  if (type == kString) {
    constexpr auto kWords = std::to_array({"the", "cat", "Monday", "is", "a", "good", "day", "1"});
    std::string data;
    for (size_t index = 0; index < tensor.count(); ++index) {
      AppendString(data, kWords[static_cast<size_t>(dice.Between(0, kWords.size()))]);
    }
    tensor.data = Bytes::Own(std::move(data));
    return tensor;
  }
  const ElementType& element = tensor.element();
  if (type != kBool && element.kind != ElementType::Kind::kInteger) {
    return MakeTensor(type, shape,
                      [&](size_t) { return dice.Between(interval.low, interval.high); });
  }
  const bool has_sign = element.name.starts_with("int");
  const double most = type == kBool ? 1 : std::ldexp(1.0, element.bits - (has_sign ? 1 : 0)) - 1;
  const double least = has_sign ? -most - 1 : 0;
  const double low = std::clamp(std::ceil(interval.low), least, most);
  const double high = std::clamp(std::floor(interval.high), low, most);
  return MakeTensor(type, shape, [&](size_t) { return std::floor(dice.Between(low, high + 1)); });
}

}  // namespace opgrid
