#include "cli/suite/judging.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<std::set<v1::FailOn>> ParseFailOn(std::string_view words) {
  std::set<v1::FailOn> kinds;
  for (const std::string_view word : absl::StrSplit(words, ',')) {
    const auto kind = FromWord<v1::FailOn>(absl::StripAsciiWhitespace(word));
    if (!kind)
      return Invalid("'{}' is not fallback, inconclusive, unchecked or slower", Printable(word));
    kinds.insert(*kind);
  }
  return kinds;
}

Expected<bool> ParseOnly(std::string_view word) {
  if (absl::StripAsciiWhitespace(word) == "models") return true;
  return Invalid("'{}' is not 'models'", Printable(word));
}

Expected<double> ParseRecheck(std::string_view text) {
  if (text == "0" || text == "0%") return 0;
  const double share = TRY(ParseShare(text));
  if (share > 1) return Invalid("'{}' is more than 100%", Printable(text));
  return share;
}

}  // namespace opgrid
