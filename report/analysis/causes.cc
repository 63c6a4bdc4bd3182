#include "report/analysis/causes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "report/analysis/ranking.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

std::vector<Cause> GroupColumn(const v1::Plan& plan, const v1::Column& column,
                               bool with_only_alone) {
  std::vector<Cause> causes;
  std::map<std::pair<std::string, std::string>, size_t> index_by_reason;
  std::map<std::string, Cases> passing_by_op;
  for (const v1::Case& one : plan.cases()) {
    const auto cell = column.cases().find(one.id());
    if (cell == column.cases().end() || one.has_survey()) continue;
    const v1::Verdict verdict = cell->second.verdict();
    if (verdict == v1::VERDICT_PASS) passing_by_op[one.op()].push_back(&one);
    if (verdict == v1::VERDICT_PASS || verdict == v1::VERDICT_ERROR) continue;
    if (cell->second.only_alone() && !with_only_alone) continue;

    const auto [entry, is_new] =
        index_by_reason.try_emplace({one.op(), ReasonOf(cell->second)}, causes.size());
    if (is_new) causes.push_back({{column.toolchain()}, &cell->second});
    causes[entry->second].cases.push_back(&one);
  }
  for (Cause& cause : causes) cause.passing = passing_by_op[cause.cases.front()->op()];
  for (const Blocker& blocker : RankFindings(plan, column)) {
    if (blocker.cases.empty()) continue;
    const size_t index =
        index_by_reason.at({blocker.cases.front()->op(), ReasonOf(*blocker.result)});
    causes[index].unblocks = blocker.unblocks.size();
  }
  return causes;
}

}  // namespace

std::vector<Cause> GroupByCause(const v1::Report& report, bool with_only_alone) {
  std::vector<Cause> causes;
  for (const v1::Column& column : report.columns()) {
    for (Cause& cause : GroupColumn(report.plan(), column, with_only_alone)) {
      const auto same = std::ranges::find_if(causes, [&](const Cause& other) {
        return other.cases == cause.cases && other.passing == cause.passing &&
               ReasonOf(*other.result) == ReasonOf(*cause.result);
      });
      if (same == causes.end()) {
        causes.push_back(std::move(cause));
      } else {
        same->toolchains.push_back(column.toolchain());
        same->unblocks = std::max(same->unblocks, cause.unblocks);
      }
    }
  }
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) {
    return std::tuple(IsFinding(cause.result->verdict()), cause.unblocks, cause.cases.size());
  });
  return causes;
}

}  // namespace opgrid
