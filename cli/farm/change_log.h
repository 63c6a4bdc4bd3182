#pragma once

#include <filesystem>
#include <string_view>

namespace opgrid {

// The local farm's Redis keeps a snapshot, and a log of the changes since (the AOF).

inline constexpr std::string_view kStateFolder = "appendonlydir";
inline constexpr std::string_view kDamagedLog = "damaged.aof";

/// Whether the log has zeros where a power cut leaves them. If so, it is copied to kDamagedLog.
/// Redis drops all that follows the first damage, so no other kind may be left to it.
bool BackUpIfCutByPower(const std::filesystem::path& farm_folder);

/// Gives Redis a few seconds to finish a snapshot. Short commands would otherwise end every one.
void AwaitSnapshot(const std::filesystem::path& farm_folder);

}  // namespace opgrid
