#include "report/analysis/support.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {

SupportTotals::SupportTotals(const v1::Column& column) {
  std::set<uint32_t> counted = {0};
  for (const v1::OperatorSupport& support : column.support()) {
    for (const v1::Limit& limit : support.limits())
      causes[limit.verdict()] += counted.insert(limit.cause()).second ? 1 : 0;
    if (support.is_pattern()) continue;
    ++operators[support.state()];
    if (support.passed() > 0 && support.unchecked() == support.passed() + support.on_cpu())
      ++unchecked;
  }
}

std::array<size_t, SupportTotals::kTitles.size()> SupportTotals::Figures() const {
  using Support = v1::OperatorSupport;
  return {Operators(Support::STATE_WORKS),   Operators(Support::STATE_LIMITED),
          Operators(Support::STATE_CPU),     Operators(Support::STATE_FAILS),
          Operators(Support::STATE_UNKNOWN), Causes(v1::VERDICT_MISMATCH),
          Causes(v1::VERDICT_CRASH)};
}

size_t SupportTotals::Operators(v1::OperatorSupport::State state) const {
  return operators.contains(state) ? operators.at(state) : 0;
}

size_t SupportTotals::Causes(v1::Verdict verdict) const {
  return causes.contains(verdict) ? causes.at(verdict) : 0;
}

SurveyExtent::SurveyExtent(const v1::Plan& plan) {
  std::set<std::string_view> names;
  for (const v1::Case& one : plan.cases()) {
    if (!one.has_survey()) continue;
    ++cases;
    if (names.insert(one.op()).second) ++(one.survey().is_pattern() ? patterns : operators);
  }
}

std::string SurveyExtent::Describe() const {
  std::vector<std::string> parts;
  if (operators > 0 || patterns == 0) parts.push_back(Count(operators, "operator"));
  if (patterns > 0) parts.push_back(Count(patterns, "pattern"));
  return std::format("{} of {}", Count(cases, "case"), Join(parts, " and "));
}

LimitIndex::LimitIndex(const v1::Column& column) {
  for (const v1::OperatorSupport& support : column.support()) {
    for (const v1::Limit& limit : support.limits()) {
      for (const std::string& id : limit.cases()) limits_[id] = &limit;
    }
  }
}

std::string LimitIndex::TextFor(std::string_view case_id) const {
  return limits_.contains(case_id) ? limits_.at(case_id)->text() : "";
}

OperatorLimits ListWorstLimits(const v1::Column& column) {
  OperatorLimits worst;
  for (const v1::OperatorSupport& support : column.support()) {
    for (const v1::Limit& limit : support.limits()) {
      if (limit.verdict() == v1::VERDICT_MISMATCH || limit.verdict() == v1::VERDICT_CRASH)
        worst.emplace_back(&support, &limit);
    }
  }
  std::ranges::stable_sort(worst, std::greater(), [](const auto& each) {
    return std::pair(each.second->verdict() == v1::VERDICT_MISMATCH, each.second->cases_size());
  });
  std::set<uint32_t> causes;
  std::erase_if(worst,
                [&](const auto& each) { return !causes.insert(each.second->cause()).second; });
  return worst;
}

std::string DescribeOrigin(const v1::SurveyOrigin& origin) {
  if (!origin.node_test().empty()) return "ONNX's " + origin.node_test();
  if (origin.choices().empty()) return "the plain case";
  const auto describe = [](const v1::Choice& choice) {
    return choice.name() + " " + choice.value();
  };
  return Join(std::views::transform(origin.choices(), describe));
}

std::string LabelOf(const v1::Limit& limit) {
  return std::format("{:-<8.8}", limit.cases().empty() ? "" : limit.cases(0));
}

OperatorLimits ListFindingsOfSearch(const v1::Column& column) {
  OperatorLimits findings;
  for (const v1::OperatorSupport& support : column.support()) {
    for (const v1::Limit& limit : support.limits()) {
      if (limit.cases().empty() && IsFinding(limit.verdict()))
        findings.emplace_back(&support, &limit);
    }
  }
  return findings;
}

size_t CountFindingsOfSearch(const v1::Report& report) {
  size_t count = 0;
  for (const v1::Column& column : report.columns()) count += ListFindingsOfSearch(column).size();
  return count;
}

void CompareFindingsOfSearch(const v1::Column* partner, const v1::Column& column,
                             v1::Comparison& comparison) {
  const v1::Column& before = partner == nullptr ? v1::Column::default_instance() : *partner;
  for (const auto& [support, limit] : ListFindingsOfSearch(column)) {
    const v1::Limit& found = *limit;
    const auto old = std::ranges::find(before.support(), support->op(), &v1::OperatorSupport::op);
    const bool was_surveyed = old != before.support().end();
    // A fault whose sizes have moved is still the same fault.
    const auto is_alike = [&](const v1::Limit& known) {
      return known.verdict() == found.verdict() &&
             std::ranges::is_permutation(known.when(), found.when(), {}, &v1::Condition::name,
                                         &v1::Condition::name);
    };
    if (was_surveyed && std::ranges::any_of(old->limits(), is_alike)) continue;
    if (was_surveyed && old->probes() == 0) {
      comparison.add_notes(std::format(
          "the baseline did not search the sizes of {}, so this may be a regression on {}: {}",
          support->op(), column.toolchain(), limit->text()));
      continue;
    }
    v1::NewLimit& added = *comparison.add_new_limits();
    added.set_op(support->op());
    added.set_old_toolchain(before.toolchain());
    added.set_new_toolchain(column.toolchain());
    added.set_text(limit->text());
  }
}

bool IsNewLimit(const v1::Comparison& comparison, const v1::Column& column, const std::string& op,
                const v1::Limit& limit) {
  return std::ranges::any_of(comparison.new_limits(), [&](const v1::NewLimit& each) {
    return each.new_toolchain() == column.toolchain() && each.op() == op &&
           each.text() == limit.text();
  });
}

std::string DescribeCure(const v1::Limit& limit) {
  constexpr size_t kMostNamed = 3;
  if (limit.cure() == v1::Limit::CURE_FOUND) {
    return std::format("{}cured by {}", limit.cases_size() > 1 ? "its first case is " : "",
                       Join(limit.rewrites(), ", then "));
  }
  if (limit.cure() == v1::Limit::CURE_NONE) return "no rewrite cured it";
  return limit.rewrites().empty() ? ""
                                  : "not tried; it has " + JoinFirst(limit.rewrites(), kMostNamed);
}

}  // namespace opgrid
