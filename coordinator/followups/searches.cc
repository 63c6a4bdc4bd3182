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
  Eventually<> (*run)(Cell&, Budget&, const FollowUpContext&);
  void (*note)(v1::Result&, const std::string&);
  /// Jobs for one finding. All findings of a toolchain share this many, plus half the number of
  /// cells.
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
std::string WhyNotSearch(const v1::Result& result) {
  if (result.flaky()) return "it does not fail every time";
  if (result.transient()) return "the machine may be the cause";
  if (result.refused_for() == v1::REFUSED_FOR_VERSION)
    return "it was refused for its version, which opgrid fix converts";
  if (result.refused_for() == v1::REFUSED_FOR_CONTEXT) return "it has nothing to accelerate";
  return "";
}

OpenSearch Detach(const Search& search, Cell cell, size_t jobs) {
  v1::Case one = cell.single_case == nullptr ? v1::Case() : *cell.single_case;
  // They are most of a case, and only reports read them.
  google::protobuf::RepeatedPtrField<v1::Trait>().Swap(one.mutable_traits());
  v1::Model model = cell.whole_model == nullptr ? v1::Model() : *cell.whole_model;
  return [run = search.run, cell = std::move(cell), jobs, one = std::move(one),
          model = std::move(model)](const FollowUpContext& context) {
    Cell own = cell;
    if (cell.single_case != nullptr) own.single_case = &one;
    if (cell.whole_model != nullptr) own.whole_model = &model;
    Budget budget(jobs);
    return run(own, budget, context);
  };
}

/// As many searches as the jobs allow for run side by side, and the next get what they leave. So
/// who gets what depends on the results alone.
Eventually<> RunInWaves(const Search& search, std::vector<Finding> findings, ColumnDraft& draft,
                        const FollowUpContext& context) {
  const v1::Column& column = draft.column;
  std::erase_if(findings, [&](const Finding& finding) {
    const std::string reason = WhyNotSearch(*finding.result);
    if (!reason.empty()) search.note(*finding.result, reason);
    return !reason.empty();
  });
  size_t jobs = search.most_jobs + ((column.cases().size() + column.models().size()) / 2);
  std::span<Finding> queue = findings;
  std::string why_not = "the run's budget of jobs went to other findings; submit fewer models";
  bool is_waiting = false;
  context.answers.LookAhead(true);
  while (!is_waiting && !queue.empty() && jobs >= search.least_jobs) {
    const size_t share = std::min(jobs, search.most_jobs);
    const std::span<Finding> wave = queue.first(std::min(queue.size(), jobs / share));
    queue = queue.subspan(wave.size());
    for (auto& [cell, result] : wave) {
      Budget budget(share);
      const Cell before = cell;
      const Eventually<> outcome = search.run(cell, budget, context);
      jobs -= std::min(share, budget.spent());
      if (IsNotYet(outcome)) {
        why_not = context.answers.WhyGivenUp();
        if (why_not.empty()) why_not = "the search is still going";
        search.note(cell.result, why_not);
        is_waiting = true;
        draft.NoteWaitFor(cell.whole_model != nullptr ? cell.whole_model->name()
                                                      : cell.single_case->op());
        draft.open_searches.push_back(Detach(search, before, share));
      } else if (!outcome) {
        search.note(cell.result, ValidUtf8(outcome.error().failure->message));
      }
      *result = std::move(cell.result);
    }
  }
  context.answers.LookAhead(false);
  for (const Finding& finding : queue) search.note(*finding.result, why_not);
  if (is_waiting) return NotYet();
  return {};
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
    if (!IsFinding(result.verdict()) || result.due_to() == v1::DUE_TO_PRECISION) continue;
    result.set_same_as_case(FindLikeCase(model, result, column));
    if (!result.same_as_case().empty()) continue;
    findings.push_back({{column.toolchain(), nullptr, &model, model.trial(), result}, &result});
  }
  return findings;
}

/// One case of each cause, then a second of each, and so on. Then one fallback of each cause.
std::vector<Finding> FailingCases(v1::Column& column, const v1::Plan& plan) {
  std::map<std::string, size_t> seen_by_cause;
  std::multimap<size_t, Finding> by_turn;
  for (const v1::Case& one : plan.cases()) {
    // A survey has the variants of each case already.
    if (one.has_survey()) continue;
    v1::Result& result = column.mutable_cases()->at(one.id());
    const bool falls_back = result.verdict() == v1::VERDICT_FALLBACK && !result.only_alone();
    // A smaller tensor has smaller sums, and that would be no edge.
    if ((!IsFinding(result.verdict()) && !falls_back) || result.due_to() == v1::DUE_TO_PRECISION) {
      continue;
    }
    const size_t turn = seen_by_cause[one.op() + Symptom(result)]++;
    if (falls_back && turn > 0) continue;
    const std::string& trial = result.has_twin() ? result.twin().trial() : one.trial();
    by_turn.emplace(falls_back ? SIZE_MAX : turn,
                    Finding{{column.toolchain(), &one, nullptr, trial, result}, &result});
  }
  std::vector<Finding> findings;
  findings.reserve(by_turn.size());
  for (auto& [turn, finding] : by_turn) findings.push_back(std::move(finding));
  return findings;
}

}  // namespace

Eventually<> ReduceModels(ColumnDraft& draft, const FollowUpContext& context) {
  if (context.submission.no_reduce()) return {};
  return RunInWaves(kReduction, UnexplainedModels(draft.column, context.plan), draft, context);
}

Eventually<> SearchForEdges(ColumnDraft& draft, const FollowUpContext& context) {
  if (context.submission.no_reduce()) return {};
  return RunInWaves(kEdgeSearch, FailingCases(draft.column, context.plan), draft, context);
}

}  // namespace opgrid
