#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace CLI {
class App;
}

namespace opgrid {

/// As typed. They mean the same to a coordinator as to `opgrid gc`.
struct RetentionFlags {
  std::string keep_runs;
  std::string max_runs;
  std::string keep_results;
  std::string max_size;
};

void AddRetentionFlags(CLI::App& command, RetentionFlags& flags);

inline constexpr std::chrono::milliseconds kForever = std::chrono::days(36'500);

/// How long to keep something: "30d", "12h", "0" or "forever".
Expected<std::chrono::milliseconds> ParseAge(std::string_view text);

Expected<uint64_t> ParseRunCount(std::string_view text);

/// "20GiB", or "none", which gives 0.
Expected<uint64_t> ParseSizeLimit(std::string_view text);

}  // namespace opgrid
