#pragma once

#include <string>
#include <vector>

#include "coordinator/redis/redis.h"
#include "shared/base/error.h"

namespace opgrid {

/// Empty if that section of INFO lacks it.
Expected<std::string> InfoField(Redis& redis, const std::string& section, const std::string& field);

/// Returns once what the command wrote is on Redis's disk, or at once if Redis keeps no
/// append-only file.
Expected<> WriteDurably(Redis& redis, const Redis::Arguments& command);

/// Warnings about the settings under which Redis can lose what it has taken.
std::vector<std::string> ListRiskySettings(Redis& redis);

}  // namespace opgrid
