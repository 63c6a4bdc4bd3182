#pragma once

#include <string>
#include <vector>

#include "coordinator/redis/redis.h"
#include "shared/base/error.h"

namespace opgrid {

/// Empty if that section of INFO lacks it.
Expected<std::string> InfoField(Redis& redis, const std::string& section, const std::string& field);

/// Refuses a server that is too old, or of a kind that cannot hold a farm.
Expected<> CheckServer(Redis& redis, bool writes_durably);

/// Returns once what the command wrote has reached the replicas, and is on Redis's disk if Redis
/// keeps an append-only file.
Expected<> WriteDurably(Redis& redis, const Redis::Arguments& command);

/// Warnings about the settings under which Redis can lose what it has taken.
std::vector<std::string> ListRiskySettings(Redis& redis);

}  // namespace opgrid
