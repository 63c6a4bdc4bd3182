#pragma once

#include <filesystem>
#include <stop_token>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

// In $OPGRID_HOME.
inline constexpr std::string_view kFarmFolder = "farm";

// In the farm's folder.
inline constexpr std::string_view kCoordinatorSocket = "coordinator.sock";
inline constexpr std::string_view kRedisSocket = "redis.sock";
inline constexpr std::string_view kMembersLock = "members.lock";
inline constexpr std::string_view kKeeperLock = "keeper.lock";
inline constexpr std::string_view kFarmLog = "farm.log";

/// The hidden command that calls KeepFarm.
inline constexpr std::string_view kKeeperCommand = "keep-farm";

/// Runs Redis and a coordinator until the farm has no member. Standard input is the keeper's lock,
/// which the member that starts it has taken on its behalf.
Expected<> KeepFarm(const std::filesystem::path& home, const std::stop_token& stop);

}  // namespace opgrid
