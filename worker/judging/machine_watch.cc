#include "worker/judging/machine_watch.h"

#include <sys/statvfs.h>

#include <chrono>

#include "shared/base/files.h"
#include "shared/process/process_tree.h"

namespace opgrid {
namespace {

constexpr uint64_t kLeastDiskBytes = 16 << 20;
constexpr uint64_t kLeastInodes = 64;
constexpr uint64_t kLeastMemoryKibibytes = 128 << 10;

/// How often the kernel has killed a process for its memory, or refused one in this container.
/// Counting takes as long as a quick job, so an earlier count is given if it is `recent` enough.
uint64_t CountRefusals(std::chrono::milliseconds recent) {
  thread_local uint64_t count = 0;
  thread_local std::chrono::steady_clock::time_point counted_at;
  if (const auto now = std::chrono::steady_clock::now(); now - counted_at >= recent) {
    counted_at = now;
    count = ReadKernelFigure("/proc/vmstat", "oom_kill").value_or(0) +
            ReadKernelFigure("/sys/fs/cgroup/pids.events", "max").value_or(0);
  }
  return count;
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
    : folder_(std::move(folder)), refusals_before_(CountRefusals(std::chrono::milliseconds(100))) {}

std::string MachineWatch::FindShortage() const {
  if (IsNearlyFull(folder_.c_str())) return "the worker's disk was nearly full";
  if (IsNearlyFull(TemporaryFolder().c_str())) {
    return "the worker's temporary folder was nearly full";
  }
  if (ReadKernelFigure("/proc/meminfo", "MemAvailable:").value_or(kLeastMemoryKibibytes) <
      kLeastMemoryKibibytes) {
    return "the worker's memory was nearly full";
  }
  if (CountRefusals({}) != refusals_before_) return "the worker ran out of memory or processes";
  return "";
}

}  // namespace opgrid
