#pragma once

#include <cstddef>
#include <string_view>

namespace opgrid {

/// How many letters must be added, dropped or replaced to turn one word into the other.
size_t EditDistance(std::string_view from, std::string_view to);

}  // namespace opgrid
