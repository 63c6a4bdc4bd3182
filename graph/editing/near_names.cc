#include "graph/editing/near_names.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "shared/base/text.h"

namespace opgrid {
namespace {

constexpr size_t kNamesShown = 5;
constexpr size_t kLongestCompared = 200;

/// How many characters of `wanted` must change for it to be a part of `name`.
size_t EditsToFit(std::string_view wanted, std::string_view name) {
  std::vector<size_t> row(std::from_range, std::views::iota(size_t{0}, wanted.size() + 1));
  size_t fewest = wanted.size();
  for (const char character : name) {
    size_t diagonal = 0;
    for (size_t at = 1; at < row.size(); ++at) {
      const bool same = absl::ascii_tolower(character) == absl::ascii_tolower(wanted[at - 1]);
      diagonal = std::exchange(row[at],
                               std::min({diagonal + (same ? 0 : 1), row[at] + 1, row[at - 1] + 1}));
    }
    fewest = std::min(fewest, row.back());
  }
  return fewest;
}

}  // namespace

std::string NearNames(std::string_view wanted, std::vector<std::string> names) {
  std::set<std::tuple<size_t, size_t, std::string>> ranked;
  for (std::string& name : names) {
    const size_t edits = EditsToFit(wanted.substr(0, kLongestCompared), name);
    const size_t length = name.size();
    ranked.emplace(edits, length, std::move(name));
  }
  return ListNames(
      {std::from_range, ranked | std::views::elements<2> | std::views::take(kNamesShown)});
}

std::string ListNames(const std::vector<std::string>& names) {
  if (names.empty()) return "none";
  std::vector<std::string> shown;
  for (const std::string& name : names | std::views::take(kNamesShown)) {
    shown.push_back(std::format("'{}'", Shorten(Printable(name), 100)));
  }
  if (names.size() > kNamesShown)
    shown.push_back(std::format("{} more", names.size() - kNamesShown));
  if (shown.size() == 1) return shown[0];
  return std::format("{} and {}", Join(shown | std::views::take(shown.size() - 1)), shown.back());
}

}  // namespace opgrid
