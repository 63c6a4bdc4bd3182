#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <stop_token>

#include "shared/base/error.h"

namespace opgrid {

/// For a blob folder that holds only copies. Removes the blobs that have gone unused for longest,
/// until it fits in `capacity` or all that are left are within the grace period.
Expected<> TrimBlobCache(const std::filesystem::path& folder, uint64_t capacity,
                         std::chrono::system_clock::time_point now, const std::stop_token& stop);

}  // namespace opgrid
