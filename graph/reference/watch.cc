#include "graph/reference/watch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "shared/base/files.h"
#include "shared/models/limits.h"

namespace opgrid {
namespace {

constexpr size_t kRunningSize = 64;

}  // namespace

Expected<Watch> Watch::Open(const std::filesystem::path& running_file,
                            std::map<std::string, std::string> fatal) {
  File file = TRY(File::Open(running_file, O_RDWR | O_CREAT | O_TRUNC));
  TRY(file.Write(std::string(kRunningSize, '\0')));
  // What is stored in a shared mapping outlasts a crash, and costs no system call.
  void* const start = mmap(nullptr, kRunningSize, PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (start == MAP_FAILED) return SystemError("map", running_file.native());
  Watch watch;
  watch.running_ = {static_cast<char*>(start), [](char* at) { munmap(at, kRunningSize); }};
  watch.fatal_ = std::move(fatal);
  return watch;
}

void Watch::Announce(std::string_view key) {
  if (!running_) return;
  running_.get()[key.copy(running_.get(), kRunningSize - 1)] = '\0';
  // Processor time, so that a busy machine does not change the plan.
  const itimerval timer{.it_value = {.tv_sec = key.empty() ? 0 : limits::kNodeTime.count()}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace opgrid
