#include "cli/farm/reserve.h"

#include <fcntl.h>

#include <algorithm>

#include "shared/base/files.h"

namespace opgrid {
namespace {

std::filesystem::space_info SpaceOf(const std::filesystem::path& folder) {
  std::error_code unknown;
  return std::filesystem::space(folder, unknown);
}

uint64_t ReserveBytes(const std::filesystem::space_info& disk) {
  constexpr uint64_t kLargestReserve = 8 << 20;
  return std::min(kLargestReserve, disk.capacity / 16);
}

}  // namespace

bool IsShortOfRoom(const std::filesystem::path& farm_folder) {
  const std::filesystem::space_info disk = SpaceOf(farm_folder);
  // The room that the reserve leaves is for garbage collection, and not for a run.
  return disk.available < 2 * ReserveBytes(disk);
}

void AdjustReserve(const std::filesystem::path& farm_folder) {
  const std::filesystem::path reserve = farm_folder / "reserve";
  const std::filesystem::space_info disk = SpaceOf(farm_folder);
  std::error_code ignored;
  if (IsShortOfRoom(farm_folder)) {
    std::filesystem::remove(reserve, ignored);
  } else if (disk.available >= 4 * ReserveBytes(disk) && !exists(reserve, ignored)) {
    const Expected<File> file = File::Open(reserve, O_WRONLY | O_CREAT);
    if (file) posix_fallocate(file->descriptor(), 0, static_cast<off_t>(ReserveBytes(disk)));
  }
}

}  // namespace opgrid
