#include "coordinator/followups/searches.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/reduction.md states the budgets.
struct Search {
  Expected<> (*run)(Cell&, Budget&, const FollowUpContext&);
  void (*note)(v1::Result&, const std::string&);
  /// For one finding. A column has as many for all its findings, and one more for two cells.
  size_t most_jobs;
  /// With less, starting is not worth it.
  size_t least_jobs;
};

constexpr Search kReduction{
    Reduce, [](v1::Result& result, const std::string& note) { result.set_reduction_note(note); },
    96, 24};
constexpr Search kEdgeSearch{FindEdges,
                             [](v1::Result& result, const std::string& note) {
                               result.mutable_edge_search()->set_cut_short(note);
                             },
                             24, 8};

struct Finding {
  Cell cell;
  v1::Result* result;
};

/// Why variants of the finding would say nothing. Empty for most.
std::string FindHindrance(const v1::Result& result) {
  if (result.flaky()) return "it does not fail every time";
  if (result.transient()) return "the machine may be the cause";
  if (result.refused_for() == v1::REFUSED_FOR_VERSION) return "it was refused for its version";
  if (result.refused_for() == v1::REFUSED_FOR_CONTEXT) return "it has nothing to accelerate";
  return "";
}

/// As many searches as the jobs allow for run side by side, and the next get what they leave. So
/// who gets what depends on the results alone.
void RunInWaves(const Search& search, std::vector<Finding> findings, size_t cells,
                const FollowUpContext& context) {
  std::erase_if(findings, [&](const Finding& finding) {
    const std::string hindrance = FindHindrance(*finding.result);
    if (!hindrance.empty()) search.note(*finding.result, hindrance);
    return !hindrance.empty();
  });
  size_t jobs = search.most_jobs + (cells / 2);
  std::span<Finding> queue = findings;
  std::string why_not = "the run's budget of jobs went to other findings; submit fewer models";
  while (!queue.empty() && jobs >= search.least_jobs) {
    const size_t share = std::min(jobs, search.most_jobs);
    const std::span<Finding> wave = queue.first(std::min(queue.size(), jobs / share));
    queue = queue.subspan(wave.size());
    bool is_waiting = false;
    for (auto& [cell, result] : wave) {
      Budget budget(share);
      const Expected<> outcome = search.run(cell, budget, context);
      jobs -= std::min(share, budget.spent());
      if (!outcome && IsOutstanding(outcome.error())) {
        const std::optional<v1::Result> given_up = context.replay.Unanswered();
        why_not = given_up ? given_up->message() : "the search is still going";
        search.note(cell.result, why_not);
        is_waiting = true;
      } else if (!outcome) {
        search.note(cell.result, ValidUtf8(outcome.error().message));
      }
      *result = std::move(cell.result);
    }
    if (is_waiting) break;
  }
  for (const Finding& finding : queue) search.note(*finding.result, why_not);
}

/// Empty if there is none.
std::string FindLikeCase(const v1::Model& model, const v1::Result& whole,
                         const v1::Column& column) {
  std::set<std::string_view> seen;
  for (const v1::Node& node : model.nodes()) {
    for (const std::string& id : CaseIdsOf(node)) {
      const auto cell = column.cases().find(id);
      if (cell == column.cases().end() || !seen.insert(id).second) continue;
      if (FailAlike(cell->second, whole)) return id;
    }
  }
  return "";
}

/// Notes the case that explains each of the others.
std::vector<Finding> UnexplainedModels(v1::Column& column, const v1::Plan& plan) {
  std::vector<Finding> findings;
  for (const v1::Model& model : plan.models()) {
    if (!column.models().contains(model.name())) continue;
    v1::Result& result = column.mutable_models()->at(model.name());
    if (!IsFinding(result.verdict())) continue;
    result.set_same_as_case(FindLikeCase(model, result, column));
    if (!result.same_as_case().empty()) continue;
    findings.push_back({{column.toolchain(), nullptr, &model, model.trial(), result}, &result});
  }
  return findings;
}

/// One case of each cause, then a second of each, and so on.
std::vector<Finding> FailingCases(v1::Column& column, const v1::Plan& plan) {
  std::map<std::string, size_t> seen_by_cause;
  std::multimap<size_t, Finding> by_turn;
  for (const v1::Case& one : plan.cases()) {
    v1::Result& result = column.mutable_cases()->at(one.id());
    if (!IsFinding(result.verdict())) continue;
    by_turn.emplace(seen_by_cause[one.op() + Symptom(result)]++,
                    Finding{{column.toolchain(), &one, nullptr, one.trial(), result}, &result});
  }
  std::vector<Finding> findings;
  findings.reserve(by_turn.size());
  for (auto& [turn, finding] : by_turn) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace

void NarrowFindings(v1::Column& column, const FollowUpContext& context) {
  const size_t cells = column.cases().size() + column.models().size();
  RunInWaves(kReduction, UnexplainedModels(column, context.plan), cells, context);
  RunInWaves(kEdgeSearch, FailingCases(column, context.plan), cells, context);
}

}  // namespace opgrid
