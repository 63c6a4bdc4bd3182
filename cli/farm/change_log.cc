#include "cli/farm/change_log.h"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "cli/farm/reserve.h"
#include "shared/base/files.h"

namespace opgrid {
namespace {

constexpr size_t kShortestHole = 64;
constexpr std::chrono::seconds kLongestSnapshot{5};

/// Redis begins a second log with each snapshot, and removes the first when that is done.
std::vector<std::filesystem::path> ListChangeLogs(const std::filesystem::path& farm_folder) {
  std::vector<std::filesystem::path> logs;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(farm_folder / kStateFolder, error)) {
    if (entry.path().native().ends_with(".incr.aof")) logs.push_back(entry.path());
  }
  return logs;
}

}  // namespace

bool BackUpIfCutByPower(const std::filesystem::path& farm_folder) {
  for (const std::filesystem::path& log : ListChangeLogs(farm_folder)) {
    const std::string bytes = ReadFile(log).value_or("");
    if (!bytes.ends_with('\0') && !bytes.contains(std::string(kShortestHole, '\0'))) continue;
    // A full disk must not keep the farm from starting.
    std::ignore = ReplaceFile(farm_folder / kDamagedLog, bytes);
    return true;
  }
  return false;
}

void AwaitSnapshot(const std::filesystem::path& farm_folder) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestSnapshot;
  while (ListChangeLogs(farm_folder).size() > 1 && !IsShortOfRoom(farm_folder) &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace opgrid
