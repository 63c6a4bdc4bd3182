#include "coordinator/survey/support.h"

#include <algorithm>
#include <ranges>

#include "coordinator/survey/limit_cures.h"
#include "coordinator/survey/limits.h"
#include "coordinator/survey/size_search.h"

namespace opgrid {
namespace {

/// While it waits, `support` has what is known so far.
Eventually<> SurveyOperator(std::vector<Observation> all, const v1::Column& column,
                            const FollowUpContext& context, v1::OperatorSupport& support) {
  Eventually<> outcome;
  Probes probes;
  if (context.submission.survey().depth() == v1::SurveyRequest::DEPTH_FULL)
    outcome = SearchSizes(all, column.toolchain(), context, probes);
  for (const auto& [one, result] : probes) all.push_back({&one, &result, /*is_probe=*/true});
  support = InferSupport(all);
  for (v1::Limit& limit : *support.mutable_limits()) {
    if (limit.cases().empty()) continue;
    const auto first = std::ranges::find(all, limit.cases(0),
                                         [](const Observation& each) { return each.one->id(); });
    Gather(outcome, LookForCure(*first->one, column, context, limit));
  }
  return outcome;
}

}  // namespace

Eventually<> FindSupport(ColumnDraft& draft, const FollowUpContext& context) {
  v1::Column& column = draft.column;
  std::vector<Observation> all;
  for (const v1::Case& one : context.plan.cases()) {
    if (one.has_survey()) all.push_back({&one, &column.cases().at(one.id())});
  }
  const auto share_an_operator = [](const Observation& a, const Observation& b) {
    return a.one->op() == b.one->op();
  };
  Eventually<> outcome;
  context.answers.LookAhead(true);
  for (const auto of_one : std::views::chunk_by(all, share_an_operator)) {
    const Eventually<> surveyed =
        SurveyOperator({std::from_range, of_one}, column, context, *column.add_support());
    if (IsNotYet(surveyed)) draft.NoteWaitFor(of_one.front().one->op());
    Gather(outcome, surveyed);
  }
  context.answers.LookAhead(false);
  NumberCauses(column);
  return outcome;
}

}  // namespace opgrid
