#pragma once

// The names in Result.measures of what a whole model costs on a toolchain.
namespace opgrid {

inline constexpr const char* kPartitionsMeasure = "npu_partitions";
inline constexpr const char* kCpuNodesMeasure = "cpu_nodes";
inline constexpr const char* kCpuShareMeasure = "cpu_flops_share";
inline constexpr const char* kEstimateMeasure = "estimated_us";
inline constexpr const char* kLevelMeasure = "optimisation_level";

}  // namespace opgrid
