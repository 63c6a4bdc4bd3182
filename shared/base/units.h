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

}  // namespace opgrid
