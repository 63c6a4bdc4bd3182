#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opgrid {

/// The few names that are most like `wanted`, quoted: "'a', 'b' and 'c'".
std::string NearNames(std::string_view wanted, std::vector<std::string> names);

/// The first few, quoted: "'a', 'b' and 12 more".
std::string ListNames(const std::vector<std::string>& names);

}  // namespace opgrid
