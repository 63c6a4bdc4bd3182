#include "worker/judging/machine_watch.h"

#include <sys/statvfs.h>

#include <cstdlib>
#include <fstream>

namespace opgrid {
namespace {

constexpr uint64_t kLeastDiskBytes = 16 << 20;
constexpr uint64_t kLeastInodes = 64;
constexpr uint64_t kLeastMemoryKibibytes = 128 << 10;

/// The number after `name` in one of the kernel's tables.
uint64_t ReadFigure(const char* table, std::string_view name, uint64_t otherwise) {
  std::ifstream file(table);
  uint64_t figure = 0;
  for (std::string word; file >> word;) {
    if (word == name && file >> figure) return figure;
  }
  return otherwise;
}

/// How often the kernel has killed a process for its memory, or refused one in this container.
uint64_t CountRefusals() {
  return ReadFigure("/proc/vmstat", "oom_kill", 0) +
         ReadFigure("/sys/fs/cgroup/pids.events", "max", 0);
}

bool IsNearlyFull(const char* folder) {
  struct statvfs disk{};
  if (statvfs(folder, &disk) != 0 || disk.f_blocks == 0) return false;
  // Some file systems have no fixed number of inodes.
  return disk.f_bavail * disk.f_frsize < kLeastDiskBytes ||
         (disk.f_files > 0 && disk.f_favail < kLeastInodes);
}

}  // namespace

MachineWatch::MachineWatch(std::filesystem::path folder)
    : folder_(std::move(folder)), refusals_before_(CountRefusals()) {}

std::string MachineWatch::FindShortage() const {
  if (IsNearlyFull(folder_.c_str())) return "the worker's disk was nearly full";
  if (IsNearlyFull(TemporaryFolder().c_str())) {
    return "the worker's temporary folder was nearly full";
  }
  if (ReadFigure("/proc/meminfo", "MemAvailable:", kLeastMemoryKibibytes) < kLeastMemoryKibibytes) {
    return "the worker's memory was nearly full";
  }
  if (CountRefusals() != refusals_before_) return "the worker ran out of memory or processes";
  return "";
}

}  // namespace opgrid
