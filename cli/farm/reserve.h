#pragma once

#include <cstdint>
#include <filesystem>

namespace opgrid {

// Redis must write before it can delete, so the local farm holds back some room in a file. A farm
// that starts on a full disk gives that room up, and can then collect garbage.

/// Whether the disk has too little room to begin a run.
bool IsShortOfRoom(const std::filesystem::path& farm_folder);

/// Removes the file if the disk is short of room, and makes it again once there is plenty.
void AdjustReserve(const std::filesystem::path& farm_folder);

}  // namespace opgrid
