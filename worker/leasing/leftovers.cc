#include "worker/leasing/leftovers.h"

#include <fcntl.h>
#include <sys/file.h>

#include "worker/runners/container.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

bool IsAbandoned(const fs::path& scratch) {
  Expected<File> lock = File::Open(scratch, O_RDONLY);
  if (lock) return lock->Lock(LOCK_EX | LOCK_NB).value_or(false);
  std::error_code error;
  return !fs::exists(scratch, error) && !error;
}

}  // namespace

Expected<WorkerScratch> ClaimScratch(const fs::path& parent, bool sweep_containers) {
  if (sweep_containers) SweepContainers(IsAbandoned);

  // Held until the new folder is locked, so that no other worker's sweep takes it.
  TRY(CreateFolders(parent));
  File turn = TRY(File::Open(parent, O_RDONLY));
  TRY(turn.Lock(LOCK_EX));
  std::error_code ignored;
  for (const fs::path& folder : fs::directory_iterator(parent, ignored)) {
    if (IsAbandoned(folder)) RemoveTree(folder);
  }
  ScratchFolder folder = TRY(ScratchFolder::CreateIn(parent));
  File lock = TRY(File::Open(folder.path(), O_RDONLY));
  TRY(lock.Lock(LOCK_SH));
  return WorkerScratch{std::move(folder), std::move(lock)};
}

}  // namespace opgrid
