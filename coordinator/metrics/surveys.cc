#include "coordinator/metrics/surveys.h"

#include <algorithm>
#include <ranges>

#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// An operator whose failing cases were never run would count as one that works.
bool IsFullySurveyed(const v1::Plan& plan, const v1::Column& column) {
  const auto is_untested = [&](const v1::Case& one) {
    if (!one.has_survey()) return false;
    const auto cell = column.cases().find(one.id());
    return cell == column.cases().end() || cell->second.verdict() == v1::VERDICT_ERROR;
  };
  return !column.support().empty() && std::ranges::none_of(plan.cases(), is_untested);
}

}  // namespace

void Surveys::Add(const v1::Report& report) {
  const v1::Run& run = report.run();
  if (!run.has_survey() || !run.survey().ops().empty()) return;
  const size_t cases = SurveyExtent(report.plan()).cases;
  for (const v1::Column& column : report.columns()) {
    if (!IsFullySurveyed(report.plan(), column)) continue;
    std::erase_if(latest_, [&](const Survey& old) { return old.toolchain == column.toolchain(); });
    latest_.push_back({column.toolchain(), SupportTotals(column), cases, run.ended().seconds()});
  }
}

void Surveys::Measure(MetricSet& metrics) const {
  auto& operators =
      metrics.Gauge("opgrid_survey_operators", "Operators in the latest whole survey, by state.");
  auto& unchecked = metrics.Gauge("opgrid_survey_unchecked_operators",
                                  "Accepted operators of which no values were compared.");
  auto& causes = metrics.Gauge("opgrid_survey_causes", "Distinct causes of findings, by verdict.");
  auto& cases = metrics.Gauge("opgrid_survey_cases", "The cases of that survey.");
  auto& ended = metrics.Gauge("opgrid_survey_timestamp_seconds", "When that survey ended.");
  for (const Survey& survey : std::views::reverse(latest_)) {
    const Labels toolchain = {{"toolchain", survey.toolchain}};
    // The figures of two toolchains have no sum.
    if (!metrics.AdmitsWhole(toolchain)) continue;
    for (int number = 1; number <= v1::OperatorSupport::State_MAX; ++number) {
      const auto state = static_cast<v1::OperatorSupport::State>(number);
      operators.Add({{"toolchain", survey.toolchain}, {"state", WordFor(state)}},
                    static_cast<double>(survey.totals.Operators(state)));
    }
    for (const v1::Verdict verdict :
         {v1::VERDICT_MISMATCH, v1::VERDICT_CRASH, v1::VERDICT_TIMEOUT, v1::VERDICT_UNSUPPORTED}) {
      causes.Add({{"toolchain", survey.toolchain}, {"verdict", WordFor(verdict)}},
                 static_cast<double>(survey.totals.Causes(verdict)));
    }
    unchecked.Add(toolchain, static_cast<double>(survey.totals.unchecked));
    cases.Add(toolchain, static_cast<double>(survey.cases));
    ended.Add(toolchain, static_cast<double>(survey.ended));
  }
}

}  // namespace opgrid
