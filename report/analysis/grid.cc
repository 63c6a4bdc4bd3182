#include "report/analysis/grid.h"

#include <array>
#include <format>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "report/analysis/history.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {

std::string_view ChangeIndex::Entry::Word() const {
  constexpr std::array kWords = {"regression", "unjudged", "fix", "changed"};
  return kWords[std::to_underlying(kind)];
}

ChangeIndex::ChangeIndex(const v1::Comparison& comparison) {
  // An unjudged cell may be listed as changed too. The first kind counts.
  for (const auto& [kind, changes] : {std::pair(Kind::kRegression, &comparison.regressions()),
                                      std::pair(Kind::kUnjudged, &comparison.unjudged()),
                                      std::pair(Kind::kFix, &comparison.fixes()),
                                      std::pair(Kind::kChanged, &comparison.changed())}) {
    for (const v1::CellChange& change : *changes) {
      const std::string& key = change.has_model() ? change.model() : change.case_id();
      entries_.try_emplace({change.new_toolchain(), change.has_model(), key}, Entry{kind, &change});
    }
  }
}

const ChangeIndex::Entry* ChangeIndex::Find(const Subject& subject,
                                            const v1::Column& column) const {
  const auto entry = entries_.find({column.toolchain(), subject.is_model, subject.key});
  return entry == entries_.end() ? nullptr : &entry->second;
}

Grid::Grid(const v1::Report& report)
    : report(report),
      families(FamiliesOf(report)),
      successive_versions(CompareSuccessiveVersions(report)),
      since_baseline(report.comparison()),
      since_last_version(successive_versions) {
  for (const Family& family : families) columns.append_range(family.versions);
  for (const v1::Column* column : columns) limits.emplace(column, *column);

  const v1::Plan& plan = report.plan();
  std::unordered_map<std::string_view, std::vector<Use>> uses;
  for (int model = 0; model < plan.models_size(); ++model) {
    for (const v1::Node& node : plan.models(model).nodes()) {
      for (const std::string& id : CaseIdsOf(node)) uses[id].push_back({model, &node});
    }
  }
  for (const v1::Case& one : plan.cases()) {
    rows.push_back({.subject = Subject::Of(one), .one = &one, .uses = std::move(uses[one.id()])});
  }
  for (const v1::Model& model : plan.models()) {
    rows.push_back({.subject = Subject::Of(model), .model = &model});
  }
}

std::string Grid::DescribeTraits(const Row& row) {
  if (row.one == nullptr) return "";
  const auto describe = [](const v1::Trait& trait) { return trait.name() + " " + trait.value(); };
  return Join(std::views::transform(row.one->traits(), describe), "; ");
}

std::string Grid::DescribeUses(const Row& row) const {
  constexpr size_t kMostUses = 10;
  if (row.one != nullptr && row.one->has_survey())
    return "survey: " + DescribeOrigin(row.one->survey());
  const auto describe = [&](const Use& use) {
    return std::format("{}: {}", report.plan().models(use.model).name(), NodeLabel(*use.node));
  };
  return JoinFirst(std::views::transform(row.uses, describe), kMostUses);
}

std::string VerdictWord(const v1::Result* result) {
  return result == nullptr ? "pending" : WordFor(result->verdict());
}

}  // namespace opgrid
