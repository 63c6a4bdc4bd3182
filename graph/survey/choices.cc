#include "graph/survey/choices.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace opgrid {
namespace {

Factor ParseFactor(std::string_view name, std::string_view values, bool is_size) {
  Factor factor{.name = std::string(name), .is_size = is_size};
  const std::vector<std::string_view> tiers = absl::StrSplit(values, ';');
  for (auto&& [tier, text] : std::views::zip(factor.tiers, tiers))
    tier = absl::StrSplit(text, '|', absl::SkipEmpty());
  factor.plain = factor.tiers[0].front();
  factor.tiers[0].erase(factor.tiers[0].begin());
  return factor;
}

std::vector<Point::value_type> ListValues(const std::vector<Factor>& factors, size_t tiers) {
  std::vector<Point::value_type> values;
  for (const Factor& factor : factors) {
    for (const std::string& value : factor.tiers | std::views::take(tiers) | std::views::join)
      values.emplace_back(factor.name, value);
  }
  return values;
}

}  // namespace

std::string Chooser::Ask(std::string_view name, std::string_view values, bool is_size) {
  auto factor = std::ranges::find(factors_, name, &Factor::name);
  if (factor == factors_.end())
    factor = factors_.insert(factor, ParseFactor(name, values, is_size));
  const auto chosen = point_.find(name);
  return chosen == point_.end() ? factor->plain : chosen->second;
}

std::string Chooser::Word(std::string_view name, std::string_view values) {
  return Ask(name, values, /*is_size=*/false);
}

int64_t Chooser::Number(std::string_view name, std::string_view values) {
  return std::stoll(Word(name, values));
}

int64_t Chooser::Size(std::string_view name, std::string_view values) {
  return std::stoll(Ask(name, values, /*is_size=*/true));
}

std::vector<Point> ListPoints(const std::vector<Factor>& factors, size_t single_tiers) {
  std::vector<Point> points(1);
  for (const auto& value : ListValues(factors, single_tiers)) points.push_back({value});
  const auto paired = ListValues(factors, single_tiers - 1);
  for (size_t first = 0; first < paired.size(); ++first) {
    for (const auto& second : paired | std::views::drop(first + 1)) {
      if (second.first != paired[first].first) points.push_back({paired[first], second});
    }
  }
  return points;
}

}  // namespace opgrid
