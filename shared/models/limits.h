#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// docs/limits.md states each of these.
namespace opgrid::limits {

/// In one submission.
inline constexpr size_t kModels = 100'000;

/// Protobuf's own limit, so it holds for a model and for a .pb file.
inline constexpr uint64_t kMessageBytes = (uint64_t{2} << 30) - 1;
/// Leaves room for a name and a shape in a .pb file.
inline constexpr uint64_t kActivationBytes = kMessageBytes - 4096;
inline constexpr uint64_t kConstantBytes = uint64_t{16} << 30;
inline constexpr size_t kRank = 32;
/// After local functions are inlined.
inline constexpr size_t kNodes = 2'000'000;
/// A case must stay within the 100 levels of messages that protobuf's readers accept.
inline constexpr int kNesting = 30;
/// All loops of a model together.
inline constexpr int64_t kLoopTrips = 100'000;
/// Processor time for one node in the reference.
inline constexpr std::chrono::seconds kNodeTime{120};
inline constexpr std::chrono::minutes kModelTime{60};
/// Of more, an evenly spread choice is used.
inline constexpr size_t kSamples = 200;
inline constexpr size_t kSampleFolderEntries = 1'000'000;
inline constexpr int64_t kImagePixels = 120'000'000;
/// Configurations of one model that may crash or hang the reference.
inline constexpr size_t kFatalIds = 100;

}  // namespace opgrid::limits
