#include "report/analysis/cost.h"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <vector>

#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/cost.h"

namespace opgrid {
namespace {

constexpr size_t kMostCpuOperators = 4;

/// The dearest first. A report from before they were ranked has only its nodes to go by.
std::string ListCpuOperators(const v1::Result& placed) {
  std::vector<std::pair<std::string, uint32_t>> sorted;
  for (const v1::Fallback& each : placed.fallbacks()) sorted.emplace_back(each.op(), each.nodes());
  if (sorted.empty()) {
    std::map<std::string, uint32_t> counts;
    for (const v1::NodeOnCpu& node : placed.on_cpu()) ++counts[node.op()];
    sorted.assign_range(counts);
  }
  const auto name = [](const auto& each) { return std::format("{}×{}", each.first, each.second); };
  return JoinFirst(std::views::transform(sorted, name), kMostCpuOperators);
}

/// At least three digits, and never an exponent.
std::string FormatDigits(double number) {
  if (number >= 100) return std::format("{:.0f}", number);
  return number >= 10 ? std::format("{:.1f}", number) : std::format("{:.2f}", number);
}

}  // namespace

std::string DescribePartitions(const v1::Result& placed) {
  if (const auto told = MeasureOf(placed, kPartitionsMeasure)) return std::format("{:g}", *told);
  if (placed.partitions().empty()) return "";
  const auto count = std::ranges::count(placed.partitions(), false, &v1::Partition::on_cpu);
  return count == 0 ? "0" : std::format("at least {}", count);
}

std::string DescribeCuts(const v1::Result& placed) {
  const std::string partitions = DescribePartitions(placed);
  if (placed.on_cpu().empty() || partitions.empty()) return "";
  std::string text = std::format("{} NPU partition{}, with {} on the CPU", partitions,
                                 partitions == "1" || partitions.ends_with(" 1") ? "" : "s",
                                 ListCpuOperators(placed));
  if (const auto share = MeasureOf(placed, kCpuShareMeasure))
    text += std::format(" ({} of the arithmetic)", FormatShare(*share));
  std::vector<std::string> cutting;
  for (const v1::Fallback& fallback : placed.fallbacks()) {
    if (fallback.cuts() > 0) cutting.push_back(fallback.op());
  }
  return cutting.empty() ? text : text + "; it is cut by " + JoinFirst(cutting, kMostCpuOperators);
}

std::string DescribeFallback(const v1::Fallback& fallback) {
  std::vector<std::string> costs;
  if (fallback.has_cuts())
    costs.push_back(fallback.cuts() == 0 ? "no cut" : Count(fallback.cuts(), "cut"));
  if (fallback.has_crossing_bytes())
    costs.push_back(FormatSize(fallback.crossing_bytes()) + " crossing");
  if (fallback.has_flops_share())
    costs.push_back(FormatShare(fallback.flops_share()) + " of the arithmetic");
  return std::format("{}×{}{}{}", fallback.op(), fallback.nodes(), costs.empty() ? "" : ": ",
                     Join(costs));
}

const char* ChooseTime(const v1::Result& result) {
  const auto found = std::ranges::find_if(
      kTimeMeasures, [&](const char* name) { return result.measures().contains(name); });
  return found == kTimeMeasures.end() ? nullptr : *found;
}

std::string FormatTime(std::string_view measure, double value) {
  if (measure.ends_with("_us")) {
    return value < 1e3 ? FormatDigits(value) + " µs" : FormatDigits(value / 1e3) + " ms";
  }
  if (value >= 1e6) return FormatDigits(value / 1e6) + "M cycles";
  return value >= 1e3 ? FormatDigits(value / 1e3) + "k cycles"
                      : std::format("{:.0f} cycles", value);
}

std::string_view NameTime(std::string_view measure) {
  if (measure == kTimeMeasure) return "measured time";
  return measure == kFloorMeasure ? "floor" : "estimate";
}

std::string LabelTime(const v1::Result& result) {
  const char* const measure = ChooseTime(result);
  if (measure == nullptr) return "";
  const bool is_measured = std::string_view(measure) == kTimeMeasure;
  std::string text = std::format("{}, {}", FormatTime(measure, result.measures().at(measure)),
                                 is_measured ? "measured" : NameTime(measure));
  if (const auto level = MeasureOf(result, kLevelMeasure))
    text += std::format(" at level {:g}", *level);
  if (const auto spread = MeasureOf(result, kSpreadMeasure); spread && is_measured)
    text += ", spread " + FormatTime(kSpreadMeasure, *spread);
  return text;
}

std::string DescribeTime(const v1::Result& result) {
  const char* const measure = ChooseTime(result);
  if (measure == nullptr) return "";
  const std::string time = FormatTime(measure, result.measures().at(measure));
  std::string text;
  if (std::string_view(measure) == kTimeMeasure) {
    text = "measured " + time;
    if (const auto runs = MeasureOf(result, kRunsMeasure))
      text += *runs == 1 ? " in one run" : std::format(", the median of {:g} runs", *runs);
    if (const auto spread = MeasureOf(result, kSpreadMeasure))
      text += ", with a spread of " + FormatTime(kSpreadMeasure, *spread);
  } else if (std::string_view(measure) == kFloorMeasure) {
    text = std::format("a floor of {}: the vendor counts only some layers", time);
  } else {
    text = std::format("the vendor estimates {} for the NPU's part", time);
  }
  if (const auto level = MeasureOf(result, kLevelMeasure))
    text += std::format(", at optimisation level {:g}", *level);
  return text;
}

}  // namespace opgrid
