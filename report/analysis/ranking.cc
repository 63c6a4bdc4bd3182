#include "report/analysis/ranking.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "report/analysis/cells.h"
#include "shared/results/nodes.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {

std::string ReasonOf(const v1::Result& result) {
  const std::string message = result.verdict() == v1::VERDICT_MISMATCH ? "" : result.message();
  return std::format("{} {} {} {} {} {}", WordFor(result.verdict()), result.flaky(),
                     result.only_alone(), WordFor(result.due_to()),
                     WordFor(result.second_opinion()), WithoutShapes(message));
}

std::vector<Blocker> RankFindings(const v1::Plan& plan, const v1::Column& column) {
  std::vector<Blocker> blockers;
  std::map<std::pair<std::string, std::string>, size_t> index_by_cause;
  std::map<std::string, size_t> index_by_case;
  for (const v1::Case& one : plan.cases()) {
    const v1::Result* result = ResultOf(column, Subject::Of(one));
    // A survey's case holds up no model.
    if (result == nullptr || !IsFinding(result->verdict()) || one.has_survey()) continue;
    const auto [cause, is_new] =
        index_by_cause.try_emplace({one.op(), ReasonOf(*result)}, blockers.size());
    if (is_new) blockers.push_back({.result = result});
    blockers[cause->second].cases.push_back(&one);
    index_by_case[one.id()] = cause->second;
  }

  for (const v1::Model& model : plan.models()) {
    const v1::Result* whole = ResultOf(column, Subject::Of(model));
    if (whole == nullptr || Works(whole->verdict())) continue;
    std::set<size_t> in_the_way;
    for (const v1::Node& node : model.nodes()) {
      for (const std::string& id : CaseIdsOf(node)) {
        if (index_by_case.contains(id)) in_the_way.insert(index_by_case.at(id));
      }
    }
    // A culprit is a fault that no case explains, so fixing the cases would not be enough.
    if (IsFinding(whole->verdict()) &&
        (in_the_way.empty() || whole->has_culprit() || whole->has_converted())) {
      in_the_way.insert(blockers.size());
      blockers.push_back({.result = whole});
    }
    for (const size_t index : in_the_way) {
      blockers[index].blocks.push_back(model.name());
      if (in_the_way.size() == 1) blockers[index].unblocks.push_back(model.name());
    }
  }
  std::ranges::stable_sort(blockers, std::greater(), [](const Blocker& blocker) {
    return std::tuple(blocker.unblocks.size(), blocker.blocks.size(), blocker.cases.size());
  });
  return blockers;
}

}  // namespace opgrid
