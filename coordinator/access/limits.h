#pragma once

#include <cstddef>
#include <cstdint>

// docs/limits.md states each of these.
namespace opgrid::limits {

inline constexpr int kRequestBytes = 64 << 20;
inline constexpr size_t kFieldBytes = 16 << 20;
inline constexpr size_t kListItems = 1'000'000;
inline constexpr size_t kNameBytes = 256;
inline constexpr size_t kPathBytes = 4096;

inline constexpr size_t kChunkBytes = 1 << 20;

inline constexpr size_t kNotes = 1024;
/// Of a submission, and of a worker.
inline constexpr size_t kToolchains = 1024;

inline constexpr size_t kWorkerBytes = 1 << 20;
inline constexpr size_t kOutcomes = 1024;

inline constexpr int64_t kCallsPerSecond = 1000;
/// A whole fleet may share one token, and a job can take five calls.
inline constexpr int64_t kWorkerCallsFactor = 100;
inline constexpr size_t kWrongTokensPerConnection = 100;

}  // namespace opgrid::limits
