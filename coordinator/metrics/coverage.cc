#include "coordinator/metrics/coverage.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "shared/results/verdict.h"

namespace opgrid {

void Coverage::Row::Set(size_t toolchain, const v1::Result& result) {
  if (cells.size() <= toolchain) cells.resize(toolchain + 1);
  // An error, as in a cancelled run, says nothing against what is known.
  if (result.verdict() == v1::VERDICT_ERROR && cells[toolchain].verdict != v1::VERDICT_UNSPECIFIED)
    return;
  cells[toolchain] = {static_cast<uint8_t>(result.verdict()), IsUnchecked(result)};
}

void Coverage::Add(const v1::Report& report) {
  for (const v1::Case& one : report.plan().cases()) cases_[one.id()].op = one.op();
  for (const v1::Column& column : report.columns()) {
    // No worker ever had it, as with a mistyped id.
    const auto is_error = [](const v1::Result& each) {
      return each.verdict() == v1::VERDICT_ERROR;
    };
    if (std::ranges::all_of(std::views::values(column.cases()), is_error) &&
        std::ranges::all_of(std::views::values(column.models()), is_error)) {
      continue;
    }
    const size_t toolchain =
        std::ranges::find(toolchains_, column.toolchain()) - toolchains_.begin();
    if (toolchain == toolchains_.size()) toolchains_.push_back(column.toolchain());
    for (const auto& [id, result] : column.cases()) cases_[id].Set(toolchain, result);
    for (const auto& [name, result] : column.models()) models_[name].Set(toolchain, result);
  }
}

void Coverage::Measure(MetricSet& metrics) const {
  const auto tally = [this](const auto& rows, MetricSet::Metric& metric,
                            MetricSet::Metric& unchecked_metric) {
    std::map<size_t, double> unchecked;
    std::map<std::tuple<size_t, std::string_view, uint8_t>, double> counts;
    for (const Row& row : std::views::values(rows)) {
      for (size_t toolchain = 0; toolchain < row.cells.size(); ++toolchain) {
        const uint8_t verdict = row.cells[toolchain].verdict;
        if (verdict != v1::VERDICT_UNSPECIFIED)
          unchecked[toolchain] += row.cells[toolchain].is_unchecked ? 1 : 0;
        if (verdict != v1::VERDICT_UNSPECIFIED) ++counts[{toolchain, row.op, verdict}];
      }
    }
    // Newest first, so that it is old toolchains that pass the limit on labels.
    for (const auto& [key, count] : std::views::reverse(counts)) {
      const auto& [toolchain, op, verdict] = key;
      Labels labels = {{"toolchain", toolchains_[toolchain]},
                       {"verdict", WordFor(static_cast<v1::Verdict>(verdict))}};
      if (!op.empty()) labels["operator"] = op;
      metric.Add(labels, count);
    }
    for (const auto& [toolchain, count] : std::views::reverse(unchecked)) {
      unchecked_metric.Add({{"toolchain", toolchains_[toolchain]}}, count);
    }
  };
  tally(cases_, metrics.Gauge("opgrid_coverage_cases", "Distinct cases, by latest verdict."),
        metrics.Gauge("opgrid_coverage_unchecked_cases",
                      "Accepted cases whose values were not compared."));
  tally(models_, metrics.Gauge("opgrid_coverage_models", "Whole models, by latest verdict."),
        metrics.Gauge("opgrid_coverage_unchecked_models",
                      "Accepted models whose values were not compared."));
}

}  // namespace opgrid
