#include "cli/report/causes.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// What is left of a result without the particulars of its case.
using Reason = std::tuple<v1::Verdict, bool, v1::SecondOpinion, std::string>;

Reason ReasonOf(const v1::Result& result) {
  static const RE2 particulars(R"(\[[^\]]*\]|0x[0-9a-fA-F]+|-?\d+(\.\d+)?(e[-+]?\d+)?)");
  std::string message = result.verdict() == v1::VERDICT_MISMATCH ? "" : result.message();
  RE2::GlobalReplace(&message, particulars, "#");
  return {result.verdict(), result.flaky(), result.second_opinion(), message};
}

std::vector<Cause> GroupColumn(const v1::Plan& plan, const v1::Column& column) {
  std::vector<Cause> causes;
  std::map<std::pair<std::string, Reason>, size_t> index_by_reason;
  std::map<std::string, Cases> passing_by_op;
  for (const v1::Case& one : plan.cases()) {
    const auto cell = column.cases().find(one.id());
    if (cell == column.cases().end()) continue;
    const v1::Verdict verdict = cell->second.verdict();
    if (verdict == v1::VERDICT_PASS) passing_by_op[one.op()].push_back(&one);
    if (verdict == v1::VERDICT_PASS || verdict == v1::VERDICT_ERROR) continue;

    const auto [entry, is_new] =
        index_by_reason.try_emplace({one.op(), ReasonOf(cell->second)}, causes.size());
    if (is_new) causes.push_back({{column.toolchain()}, &cell->second});
    causes[entry->second].cases.push_back(&one);
  }
  for (Cause& cause : causes) cause.passing = passing_by_op[cause.cases.front()->op()];
  return causes;
}

}  // namespace

std::vector<Cause> GroupByCause(const v1::Report& report) {
  std::vector<Cause> causes;
  for (const v1::Column& column : report.columns()) {
    for (Cause& cause : GroupColumn(report.plan(), column)) {
      const auto same = std::ranges::find_if(causes, [&](const Cause& other) {
        return other.cases == cause.cases && other.passing == cause.passing &&
               ReasonOf(*other.result) == ReasonOf(*cause.result);
      });
      if (same == causes.end()) {
        causes.push_back(std::move(cause));
      } else {
        same->toolchains.push_back(column.toolchain());
      }
    }
  }
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) {
    return std::pair(IsFinding(cause.result->verdict()), cause.cases.size());
  });
  return causes;
}

}  // namespace opgrid
