#pragma once

#include <chrono>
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

// The pages.
inline constexpr size_t kPageConnections = 512;
inline constexpr uint32_t kPageHeaderBytes = 16 << 10;
/// Of all readers together. A new connection counts as a request.
inline constexpr int kPageRequestsPerSecond = 200;
inline constexpr std::chrono::seconds kPageRequestTime{10};
inline constexpr std::chrono::seconds kPageResponseTime{60};
/// Of the large responses that are on their way to readers.
inline constexpr size_t kPageBytesInFlight = 256 << 20;
/// As stored, of the reports that one page is made from at one time.
inline constexpr uint64_t kPageReportBytes = 64 << 20;
/// Of a run whose results are shown before it has ended.
inline constexpr uint64_t kPageUnfinishedJobs = 200'000;

}  // namespace opgrid::limits
