#include "cli/farm/local_farm.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cli/farm/keeper.h"
#include "cli/farm/run_client.h"
#include "shared/base/locations.h"
#include "shared/process/bounded_log.h"
#include "shared/process/stop_signals.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// The keeper is no Subprocess, because it must outlive the member that starts it.
Expected<pid_t> SpawnKeeper(const fs::path& home, const File& keeper_lock) {
  const File log = TRY(File::Open(home / kFarmFolder / kFarmLog, O_WRONLY | O_CREAT | O_TRUNC));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, keeper_lock.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.descriptor(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

  std::string program = ProgramPath("opgrid");
  std::string command(kKeeperCommand);
  std::string folder = home;
  const std::array<char*, 4> arguments = {program.data(), command.data(), folder.data(), nullptr};
  pid_t pid = 0;
  const int failure =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = failure;
  if (failure != 0) return SystemError("start", program);
  return pid;
}

/// The workers of a local run end with its client, so a run that has outlived its farm is dead.
Expected<> CancelOrphans(const Connection& coordinator) {
  for (const v1::Run& run : TRY(ListRuns(coordinator, 0, /*unfinished_only=*/true))) {
    TRY(CancelRun(coordinator, run.id()));
    TRY(GetRun(coordinator, run.id(), std::chrono::seconds(10)));
  }
  return {};
}

}  // namespace

Expected<std::unique_ptr<LocalFarm>> LocalFarm::Join(const fs::path& home,
                                                     const std::stop_token& stop) {
  const fs::path folder = home / kFarmFolder;
  TRY(CreateFolders(home));
  // Whoever can reach the sockets can use the farm.
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    return SystemError("create", folder.native());
  }
  File opened = TRY(File::Open(folder, O_RDONLY | O_DIRECTORY));
  File door = TRY(File::Open(folder / "door.lock", O_RDWR | O_CREAT));
  File members = TRY(File::Open(folder / kMembersLock, O_RDWR | O_CREAT));
  File keeper = TRY(File::Open(folder / kKeeperLock, O_RDWR | O_CREAT));
  auto farm = std::make_unique<LocalFarm>(std::move(opened), std::move(door), std::move(members),
                                          std::move(keeper));
  TRY(farm->door_.Lock(LOCK_EX));
  TRY(farm->members_.Lock(LOCK_SH));
  TRY(farm->Start(home, stop));
  TRY(farm->door_.Lock(LOCK_UN));
  return farm;
}

Expected<> LocalFarm::Start(const fs::path& home, const std::stop_token& stop) {
  {
    // A descriptor of its own, so that closing it leaves the lock to the keeper alone.
    File keeper_lock = TRY(File::Open(keeper_.path(), O_RDWR));
    if (TRY(keeper_lock.Lock(LOCK_EX | LOCK_NB))) {
      unlink((folder_.path() / kCoordinatorSocket).c_str());
      own_keeper_ = TRY(SpawnKeeper(home, keeper_lock));
    }
  }
  TRY(AwaitSocket(stop));
  if (own_keeper_ == 0) return {};
  return CancelOrphans(Connect(Address()));
}

Expected<> LocalFarm::AwaitSocket(const std::stop_token& stop) {
  while (!fs::exists(folder_.path() / kCoordinatorSocket)) {
    if (TRY(keeper_.Lock(LOCK_SH | LOCK_NB))) {
      const fs::path log_path = folder_.path() / kFarmLog;
      BoundedLog log;
      log.AddLine(TRY(ReadFile(log_path)));
      return Failed("the local farm did not start; {} ends:\n{}", log_path.native(),
                    log.LastLine());
    }
    if (!SleepFor(std::chrono::milliseconds(2), stop)) return Failed("interrupted");
  }
  return {};
}

LocalFarm::~LocalFarm() {
  // If a lock fails, the keeper still ends by itself, only a moment later.
  if (!door_.Lock(LOCK_EX) || !members_.Lock(LOCK_EX | LOCK_NB).value_or(false)) return;
  if (!members_.Lock(LOCK_UN) || !keeper_.Lock(LOCK_SH)) return;
  if (own_keeper_ != 0) waitpid(own_keeper_, nullptr, 0);
}

std::string LocalFarm::Address() const {
  // Short, however long the folder's own path is.
  return std::format("unix:/proc/{}/fd/{}/{}", getpid(), folder_.descriptor(), kCoordinatorSocket);
}

}  // namespace opgrid
