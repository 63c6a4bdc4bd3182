#include "report/analysis/suite_name.h"

#include "shared/base/text.h"

namespace opgrid {

Expected<> CheckSuiteName(std::string_view name) {
  constexpr size_t kLongest = 64;
  if (!name.empty() && CountCharacters(name) <= kLongest && Printable(name) == name) return {};
  return Invalid("a suite's name is 1 to {} characters on one line", kLongest);
}

}  // namespace opgrid
