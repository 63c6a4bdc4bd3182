#include "report/analysis/contrast.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "shared/base/text.h"

namespace opgrid {
namespace {

using Names = std::vector<std::string>;

constexpr size_t kMostValues = 3;

std::string ValueOf(const v1::Case& one, const std::string& name) {
  const auto trait = std::ranges::find(one.traits(), name, &v1::Trait::name);
  return trait == one.traits().end() ? "unset" : trait->value();
}

/// The distinct values that the cases have for the traits together.
std::set<std::string> ValuesOf(const Cases& cases, const Names& names) {
  std::set<std::string> values;
  for (const v1::Case* one : cases) {
    values.insert(
        Join(std::views::transform(names, [&](const auto& name) { return ValueOf(*one, name); }),
             " and "));
  }
  return values;
}

/// Nearly every case has a shape of its own, and each model has its own producer and opset.
bool DiffersByChance(const std::string& trait) {
  return trait.ends_with(" shape") || trait == "producer" || trait == "opset";
}

Names ListTraits(const Cases& failing, const Cases& passing) {
  Names names;
  for (const Cases* cases : {&failing, &passing}) {
    for (const v1::Case* one : *cases) {
      for (const v1::Trait& trait : one->traits()) {
        if (!DiffersByChance(trait.name()) && !std::ranges::contains(names, trait.name()))
          names.push_back(trait.name());
      }
    }
  }
  return names;
}

std::string ListValues(const std::set<std::string>& values) {
  const std::string listed = Join(values | std::views::take(kMostValues), " or ");
  return values.size() > kMostValues ? listed + " or others" : listed;
}

/// A set of traits on which no failing case equals a passing one.
struct Separator {
  Names names;
  std::set<std::string> failing;
  std::set<std::string> passing;

  /// Many values on both sides are a list, and no rule.
  bool IsRule() const { return failing.size() == 1 || passing.size() == 1; }
};

std::vector<Separator> FindSeparators(const Cases& failing, const Cases& passing) {
  std::vector<Separator> separators;
  const auto consider = [&](const Names& names) {
    Separator candidate{names, ValuesOf(failing, names), ValuesOf(passing, names)};
    const auto also_passes = [&](const auto& value) { return candidate.passing.contains(value); };
    if (candidate.IsRule() && std::ranges::none_of(candidate.failing, also_passes))
      separators.push_back(candidate);
  };
  // A pair explains something only if every failing case has it.
  Names shared;
  for (const std::string& name : ListTraits(failing, passing)) {
    consider({name});
    if (ValuesOf(failing, {name}).size() > 1) continue;
    for (const std::string& other : shared) consider({other, name});
    shared.push_back(name);
  }
  return separators;
}

/// Null if the run supports none, or several.
const Separator* ChooseSeparator(const std::vector<Separator>& separators,
                                 const v1::EdgeSearch& search, bool has_many_cases) {
  const auto size = [](const Separator& each) { return each.names.size(); };
  for (const v1::Edge& edge : search.edges()) {
    const auto tested = std::ranges::find(separators, Names{edge.trait()}, &Separator::names);
    if (tested != separators.end()) return &*tested;
  }
  if (separators.empty() || !search.edges().empty()) return nullptr;
  const Separator& simplest = *std::ranges::min_element(separators, {}, size);
  if (std::ranges::count(separators, size(simplest), size) > 1) return nullptr;
  // A search changes attributes, so one that found nothing speaks against them.
  const bool is_attribute = !simplest.names.front().starts_with("input ") &&
                            !simplest.names.front().starts_with("output");
  return (is_attribute ? search.tried() == 0 : has_many_cases) ? &simplest : nullptr;
}

}  // namespace

std::string Extent(const Cases& cases) {
  if (cases.size() == 1) return std::format("case {:.8}", cases.front()->id());
  return std::format("{} cases, such as {:.8}", cases.size(), cases.front()->id());
}

std::string Contrast(const Cases& failing, const Cases& passing, const v1::EdgeSearch& search) {
  if (passing.empty()) return "";
  const std::vector<Separator> separators = FindSeparators(failing, passing);
  const Separator* rule =
      ChooseSeparator(separators, search, failing.size() > 1 && passing.size() > 1);
  if (rule == nullptr) return "";
  return std::format("{} {} {} (passes with {})", Join(rule->names, " and "),
                     rule->names.size() == 1 ? "is" : "are", ListValues(rule->failing),
                     ListValues(rule->passing));
}

}  // namespace opgrid
