#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// "500ms", "60s", "1.5 min", "1h30m". A bare number is seconds. Always above zero.
Expected<std::chrono::milliseconds> ParseDuration(std::string_view text);
std::string FormatDuration(std::chrono::milliseconds duration);

/// "512MiB", "4 GB", "2g". Every unit is a power of 1024. Always above zero.
Expected<uint64_t> ParseSize(std::string_view text);
std::string FormatSize(uint64_t bytes);

/// "0.05", "5%" or "5 %". Always above zero.
Expected<double> ParseShare(std::string_view text);
/// "75%", "0.31%", or "under 0.001%".
std::string FormatShare(double share);

}  // namespace opgrid
