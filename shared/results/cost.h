#pragma once

#include <array>
#include <optional>

// The names in Result.measures of what a whole model costs on a toolchain. docs/cost.md has their
// meanings.
namespace opgrid {

inline constexpr const char* kPartitionsMeasure = "npu_partitions";
inline constexpr const char* kCpuNodesMeasure = "cpu_nodes";
inline constexpr const char* kCpuShareMeasure = "cpu_flops_share";
inline constexpr const char* kCrossingMeasure = "crossing_bytes";
inline constexpr const char* kMemoryMeasure = "memory_bytes";
inline constexpr const char* kEstimateMeasure = "estimated_us";
inline constexpr const char* kCyclesMeasure = "estimated_cycles";
inline constexpr const char* kFloorMeasure = "floor_cycles";
inline constexpr const char* kLevelMeasure = "optimisation_level";
inline constexpr const char* kTimeMeasure = "measured_us";
inline constexpr const char* kSpreadMeasure = "measured_spread_us";
inline constexpr const char* kRunsMeasure = "measured_runs";

/// Those that say how long something takes, the most telling first.
inline constexpr std::array kTimeMeasures = {kTimeMeasure, kEstimateMeasure, kCyclesMeasure,
                                             kFloorMeasure};

/// Of a result or a layer.
template <typename Measured>
std::optional<double> MeasureOf(const Measured& measured, const char* name) {
  const auto found = measured.measures().find(name);
  return found == measured.measures().end() ? std::nullopt : std::optional(found->second);
}

}  // namespace opgrid
