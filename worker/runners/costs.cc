#include "worker/runners/costs.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <ranges>
#include <string>

#include "shared/base/text.h"
#include "shared/results/cost.h"

namespace opgrid {
namespace {

/// docs/limits.md states it.
constexpr size_t kMostLayers = 1000;
/// Fewer runs have no quartiles to speak of.
constexpr size_t kFewestRunsForASpread = 4;

double Quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  return std::lerp(sorted[static_cast<size_t>(std::floor(place))],
                   sorted[static_cast<size_t>(std::ceil(place))], place - std::floor(place));
}

std::string NameProcessor() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (!line.starts_with("model name")) continue;
    return Printable(absl::StripAsciiWhitespace(std::string_view(line).substr(line.find(':') + 1)));
  }
  return "an unknown processor";
}

double TimeOfLayer(const v1::Layer& layer) {
  for (const char* name : kTimeMeasures) {
    if (const auto time = MeasureOf(layer, name)) return *time;
  }
  return 0;
}

}  // namespace

void NoteTimes(std::vector<double> times, v1::Result& result) {
  const auto is_time = [](double time) { return std::isfinite(time) && time >= 0; };
  if (times.empty() || !std::ranges::all_of(times, is_time) ||
      result.evidence() < v1::EVIDENCE_EXECUTED) {
    return;
  }
  std::ranges::sort(times);
  const auto rounded = [](double time) { return std::round(10 * time) / 10; };
  auto& measures = *result.mutable_measures();
  measures[kTimeMeasure] = rounded(Quantile(times, 0.5));
  measures[kRunsMeasure] = static_cast<double>(times.size());
  if (times.size() >= kFewestRunsForASpread)
    measures[kSpreadMeasure] = rounded(Quantile(times, 0.75) - Quantile(times, 0.25));
  if (result.evidence() == v1::EVIDENCE_EXECUTED) result.set_timed_on(NameProcessor());
}

void KeepLayers(std::vector<v1::Layer> layers, v1::Result& result) {
  std::vector<size_t> kept(std::from_range, std::views::iota(size_t{0}, layers.size()));
  std::ranges::stable_sort(kept, std::greater(),
                           [&](size_t at) { return TimeOfLayer(layers[at]); });
  kept.resize(std::min(kept.size(), kMostLayers));
  std::ranges::sort(kept);
  for (const size_t at : kept) *result.add_layers() = std::move(layers[at]);
  result.set_layers_left_out(layers.size() - kept.size());
}

}  // namespace opgrid
