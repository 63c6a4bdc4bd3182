#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

/// Where an image that opgrid built has the worker, and its $OPGRID_CACHE.
inline constexpr std::string_view kImageRoot = "/opt/opgrid";
inline constexpr std::string_view kImageCache = "/opt/opgrid/cache";

/// Runs a quick docker command, and returns the lines that it printed.
Expected<std::vector<std::string>> Docker(const std::vector<std::string>& arguments);

/// The id of an image that this machine has.
Expected<std::string> ImageId(const std::string& image);

}  // namespace opgrid
