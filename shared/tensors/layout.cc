#include "shared/tensors/layout.h"

#include <algorithm>
#include <cstring>

#include "shared/base/text.h"

namespace opgrid {

std::optional<uint64_t> CountElements(std::span<const int64_t> shape) {
  // Leaves room to multiply by an element's bits.
  constexpr uint64_t kMost = uint64_t{1} << 56;
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) return std::nullopt;
  if (std::ranges::contains(shape, 0)) return 0;
  uint64_t count = 1;
  for (const int64_t size : shape) {
    if (count > kMost / size) return std::nullopt;
    count *= size;
  }
  return count;
}

uint64_t CountBytes(const ElementType& type, uint64_t elements) {
  return (elements * type.bits + 7) / 8;
}

std::vector<int64_t> IndexOfElement(uint64_t element, std::span<const int64_t> shape) {
  std::vector<int64_t> index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis]) {
    index[axis] = static_cast<int64_t>(element % shape[axis]);
  }
  return index;
}

std::string FormatShape(std::span<const int64_t> shape) { return std::format("[{}]", Join(shape)); }

void AppendString(std::string& data, std::string_view element) {
  const auto length = static_cast<uint32_t>(element.size());
  data.append(reinterpret_cast<const char*>(&length), sizeof(length));
  data.append(element);
}

Expected<std::vector<std::string_view>> SplitStrings(std::string_view data) {
  std::vector<std::string_view> elements;
  while (!data.empty()) {
    uint32_t length = 0;
    if (data.size() < sizeof(length)) return Invalid("a string tensor ends inside a length");
    std::memcpy(&length, data.data(), sizeof(length));
    data.remove_prefix(sizeof(length));
    if (data.size() < length) return Invalid("a string tensor ends inside an element");
    elements.push_back(data.substr(0, length));
    data.remove_prefix(length);
  }
  return elements;
}

}  // namespace opgrid
