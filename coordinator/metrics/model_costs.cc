#include "coordinator/metrics/model_costs.h"

#include <algorithm>
#include <array>
#include <format>
#include <functional>
#include <ranges>
#include <vector>

#include "report/analysis/families.h"
#include "shared/results/cost.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/metrics.md states it.
constexpr size_t kMostModelCells = 2000;

struct CostMetric {
  const char* measure;
  const char* name;
  const char* help;
  double scale = 1;
  /// It depends on the optimisation level, so two levels must not make one line.
  bool has_level = false;
};

constexpr auto kCostMetrics = std::to_array<CostMetric>({
    {kErrorMeasure, "opgrid_model_error", "The relative error of the model's worst output."},
    {kPartitionsMeasure, "opgrid_model_npu_partitions", "The pieces that run on the NPU."},
    {kCpuNodesMeasure, "opgrid_model_cpu_nodes", "The nodes that run on the CPU."},
    {kCpuShareMeasure, "opgrid_model_cpu_flops_share", "Their share of the arithmetic."},
    {kCrossingMeasure, "opgrid_model_crossing_bytes", "Tensors between the CPU and the NPU."},
    {kMemoryMeasure, "opgrid_model_memory_bytes", "Memory, as the compiler plans it."},
    {kEstimateMeasure, "opgrid_model_estimated_seconds", "The vendor's estimate for the NPU.", 1e-6,
     true},
    {kCyclesMeasure, "opgrid_model_estimated_cycles", "The vendor's estimate for the NPU.", 1,
     true},
    {kFloorMeasure, "opgrid_model_floor_cycles", "The cycles of only some layers.", 1, true},
    {kTimeMeasure, "opgrid_model_measured_seconds", "The median of several runs.", 1e-6, true},
    {kSpreadMeasure, "opgrid_model_measured_spread_seconds", "Their interquartile range.", 1e-6,
     true},
});

}  // namespace

void ModelCosts::Add(const v1::Report& report) {
  ++reports_;
  for (const v1::Column& column : report.columns()) {
    for (const auto& [model, whole] : column.models()) {
      // An error, as in a cancelled run, says nothing against what is known.
      if (whole.verdict() == v1::VERDICT_ERROR) continue;
      const auto& measures = ResultOfNodes(whole).measures();
      if (measures.empty()) {
        figures_.erase({model, column.toolchain()});
      } else {
        figures_[{model, column.toolchain()}] = {reports_, {measures.begin(), measures.end()}};
      }
    }
  }
}

void ModelCosts::Measure(MetricSet& metrics) const {
  std::vector<MetricSet::Metric*> gauges;
  gauges.reserve(kCostMetrics.size());
  for (const CostMetric& each : kCostMetrics)
    gauges.push_back(&metrics.Gauge(each.name, each.help));
  std::vector<const decltype(figures_)::value_type*> newest_first;
  newest_first.reserve(figures_.size());
  for (const auto& entry : figures_) newest_first.push_back(&entry);
  std::ranges::stable_sort(newest_first, std::greater(),
                           [](const auto* entry) { return entry->second.report; });
  auto& info = metrics.Gauge("opgrid_model_info", "1 for each result that has figures.");
  size_t shown = 0;
  for (const auto* entry : newest_first) {
    const auto& [model, toolchain] = entry->first;
    const auto& measures = entry->second.measures;
    const Labels labels = {
        {"model", model}, {"toolchain", toolchain}, {"family", FamilyName(toolchain)}};
    Labels with_level = labels;
    const auto level = measures.find(kLevelMeasure);
    with_level["level"] = level == measures.end() ? "default" : std::format("{:g}", level->second);
    if (shown == kMostModelCells || !metrics.AdmitsWhole(with_level)) continue;
    ++shown;
    info.Add(labels, 1);
    for (const auto [metric, gauge] : std::views::zip(kCostMetrics, gauges)) {
      if (const auto found = measures.find(metric.measure); found != measures.end())
        gauge->Add(metric.has_level ? with_level : labels, metric.scale * found->second);
    }
  }
  metrics
      .Gauge("opgrid_model_figures_left_out",
             "Results whose figures are past the limits on labels.")
      .Add({}, static_cast<double>(figures_.size() - shown));
}

}  // namespace opgrid
