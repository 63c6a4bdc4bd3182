#include "report/analysis/contrast.h"

#include <re2/re2.h>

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

Names ListTraits(const Cases& failing, const Cases& passing) {
  Names names;
  for (const Cases* cases : {&failing, &passing}) {
    for (const v1::Case* one : *cases) {
      for (const v1::Trait& trait : one->traits()) {
        if (!std::ranges::contains(names, trait.name())) names.push_back(trait.name());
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

  /// Nearly every case has a shape of its own, so a shape separates without explaining.
  auto Cost() const {
    const auto is_shape = [](const std::string& name) { return name.ends_with(" shape"); };
    return std::tuple(std::ranges::count_if(names, is_shape), names.size(), failing.size(),
                      passing.size());
  }
};

std::vector<Separator> FindSeparators(const Cases& failing, const Cases& passing) {
  std::vector<Separator> separators;
  const auto consider = [&](const Names& names) {
    Separator candidate{names, ValuesOf(failing, names), ValuesOf(passing, names)};
    const auto also_passes = [&](const auto& value) { return candidate.passing.contains(value); };
    if (std::ranges::none_of(candidate.failing, also_passes)) separators.push_back(candidate);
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

std::string DescribeShared(const Cases& cases) {
  Names shared;
  for (const v1::Trait& trait : cases.front()->traits()) {
    // Attributes, shapes and constants say what a case is. The rest only help to tell cases apart.
    static const RE2 detail("input .* (type|rank|constant)|outputs.*|producer");
    const bool is_detail = RE2::FullMatch(trait.name(), detail);
    if (!is_detail && ValuesOf(cases, {trait.name()}).size() == 1) {
      shared.push_back(std::format("{} {}", trait.name(), trait.value()));
    }
  }
  return Join(shared);
}

}  // namespace

std::string Extent(const Cases& cases) {
  if (cases.size() == 1) return std::format("case {:.8}", cases.front()->id());
  return std::format("{} cases, such as {:.8}", cases.size(), cases.front()->id());
}

std::string Contrast(const Cases& failing, const Cases& passing) {
  if (passing.empty()) {
    std::string shared = DescribeShared(failing);
    if (failing.size() == 1) return shared;
    return "no configuration passes" + (shared.empty() ? "" : "; all have " + shared);
  }
  const std::vector<Separator> separators = FindSeparators(failing, passing);
  if (separators.empty()) return "no one or two traits set these apart from those that pass";
  const Separator& best = *std::ranges::min_element(separators, {}, &Separator::Cost);
  return std::format("{} {} {} (passes with {})", Join(best.names, " and "),
                     best.names.size() == 1 ? "is" : "are", ListValues(best.failing),
                     ListValues(best.passing));
}

}  // namespace opgrid
