#pragma once

#include <format>
#include <ranges>
#include <string>

#include "shared/base/text.h"

namespace opgrid {

/// "a, b and 3 more".
template <std::ranges::sized_range Range>
std::string JoinFirst(const Range& items, size_t most) {
  const size_t size = std::ranges::size(items);
  if (size <= most) return Join(items);
  return std::format("{} and {} more", Join(std::views::take(items, most)), size - most);
}

}  // namespace opgrid
