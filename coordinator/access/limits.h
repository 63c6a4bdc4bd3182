#pragma once

#include <cstddef>
#include <cstdint>

// docs/limits.md states each of these.
namespace opgrid::limits {

inline constexpr int kRequestBytes = 64 << 20;
inline constexpr int64_t kCallsPerSecond = 1000;
/// A whole fleet may share one token, and a job can take five calls.
inline constexpr int64_t kWorkerCallsFactor = 100;
inline constexpr size_t kWrongTokensPerConnection = 100;

}  // namespace opgrid::limits
