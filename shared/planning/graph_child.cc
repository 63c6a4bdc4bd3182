#include "shared/planning/graph_child.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/limits.h"
#include "shared/process/subprocess.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr int kMostDisturbances = 5;
constexpr size_t kMostChildren = 6;

}  // namespace

Expected<std::string> ReadRunningId(const fs::path& folder) {
  const std::string running = TRY(ReadFile(folder / kRunningFile));
  return running.substr(0, running.find('\0'));
}

std::string DigestOfGraphProgram() {
  // It is asked for thousands of times, and the program is megabytes long.
  static std::mutex mutex;
  static std::pair<fs::file_time_type, std::string> known;
  const fs::path program = ProgramPath("opgrid-graph");
  std::error_code missing;
  const fs::file_time_type written = fs::last_write_time(program, missing);
  const std::scoped_lock lock(mutex);
  if (known.second.empty() || known.first != written) {
    known = {written, DigestOfFile(program).value_or("missing")};
  }
  return known.second;
}

FairSemaphore& GraphChildren() {
  static FairSemaphore places(kMostChildren);
  return places;
}

uint64_t HalfOfMemory() {
  uint64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // A container's limit, under cgroup v2 and v1. "max" means none.
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (uint64_t limit = 0; std::ifstream(file) >> limit) memory = std::min(memory, limit);
  }
  return memory / 2;
}

std::string DescribeEnd(const Exit& exit) {
  if (exit.cause == Exit::Cause::kSignal && exit.code == SIGPROF) {
    return std::format("ran past the limit of {} for one node", FormatDuration(limits::kNodeTime));
  }
  if (exit.cause == Exit::Cause::kTimeout) {
    return std::format("ran past the limit of {} for one model",
                       FormatDuration(limits::kModelTime));
  }
  if (exit.cause == Exit::Cause::kMemory) return "went past the limit of half the machine's memory";
  return exit.Describe();
}

Expected<Exit> RunUndisturbed(const std::function<Expected<Exit>()>& attempt,
                              const fs::path& folder, const std::string& last_line,
                              const std::stop_token& stop) {
  // By what the reference was running.
  std::map<std::string, int> disturbances;
  while (true) {
    const Exit exit = TRY(attempt());
    if (exit.Succeeded()) return exit;
    if (stop.stop_requested()) return Failed("graph work was stopped");
    if (exit.cause == Exit::Cause::kStatus && exit.code == kNoRoomStatus) {
      return Full("{}", Printable(last_line));
    }
    if (!exit.WasDisturbed()) return exit;
    if (++disturbances[ReadRunningId(folder).value_or("")] == kMostDisturbances) {
      // That is the kernel, short of memory at the same place each time.
      if (exit.code == SIGKILL) return exit;
      return Failed("opgrid-graph {}", exit.Describe());
    }
    TRY(WriteFile(folder / kRunningFile, ""));
  }
}

}  // namespace opgrid
