#include "cli/farm/local_farm.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cli/farm/farm_log.h"
#include "cli/farm/keeper.h"
#include "cli/farm/reserve.h"
#include "cli/farm/run_client.h"
#include "shared/base/locations.h"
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

/// Returns whether there is no other member. Unlike flock, this kind of lock can be tested without
/// being taken.
Expected<bool> SignIn(const File& members, LocalFarm::Part part) {
  struct flock own{.l_type = F_RDLCK};
  if (part == LocalFarm::Part::kReader) own.l_type = F_UNLCK;
  struct flock other{.l_type = F_WRLCK};
  if (fcntl(members.descriptor(), F_OFD_SETLK, &own) != 0 ||
      fcntl(members.descriptor(), F_OFD_GETLK, &other) != 0) {
    return SystemError("lock", members.path().native());
  }
  return other.l_type == F_UNLCK;
}

/// Their clock lags by a few milliseconds.
std::chrono::system_clock::time_point NowAsFilesHaveIt() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::system_clock::from_time_t(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void AwaitEndOfServer(const std::string& path, const std::stop_token& stop) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  ucred server{};
  socklen_t size = sizeof(server);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0) {
    getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &server, &size);
  }
  close(probe);
  // Its guard ends it within 30 s.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(35);
  while (server.pid != 0 && kill(server.pid, 0) == 0 &&
         std::chrono::steady_clock::now() < deadline) {
    if (!SleepFor(std::chrono::milliseconds(10), stop)) return;
  }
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
                                                     const std::stop_token& stop, Part part) {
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
  const auto now = NowAsFilesHaveIt();
  if (TRY(SignIn(farm->members_, part))) farm->idle_at_ = now;
  AdjustReserve(folder);
  if (TRY(farm->Start(stop)) && farm->idle_at_) TRY(CancelOrphans(Connect(farm->Address())));
  TRY(farm->door_.Lock(LOCK_UN));
  farm->watcher_ = std::jthread([&self = *farm](const std::stop_token& own) {
    Expected<> alive = self.KeepAlive(own);
    const std::scoped_lock lock(self.mutex_);
    self.alive_ = std::move(alive);
  });
  return farm;
}

Expected<bool> LocalFarm::Start(const std::stop_token& stop) {
  bool is_new = false;
  {
    // A descriptor of its own, so that closing it leaves the lock to the keeper alone.
    File keeper_lock = TRY(File::Open(keeper_.path(), O_RDWR));
    is_new = TRY(keeper_lock.Lock(LOCK_EX | LOCK_NB));
    if (is_new) {
      // Those of a killed keeper take a moment to end, and two must never write to one file.
      for (const auto name : {kCoordinatorSocket, kRedisSocket})
        AwaitEndOfServer(ShortPath(name), stop);
      unlink(ShortPath(kCoordinatorSocket).c_str());
      if (own_keeper_ != 0) waitpid(own_keeper_, nullptr, 0);
      own_keeper_ = TRY(SpawnKeeper(folder().parent_path(), keeper_lock));
    }
  }
  const Expected<> listens = AwaitSocket(stop);
  // The keeper that was there may have been on its way out.
  if (!listens && !is_new && !stop.stop_requested()) return Start(stop);
  TRY(listens);
  if (is_new) TellOfRepairs(folder());
  return is_new;
}

Expected<> LocalFarm::AwaitSocket(const std::stop_token& stop) {
  while (!fs::exists(folder() / kCoordinatorSocket)) {
    if (TRY(keeper_.Lock(LOCK_SH | LOCK_NB))) {
      TRY(keeper_.Lock(LOCK_UN));
      return std::unexpected(ExplainFailedStart(folder()));
    }
    if (!SleepFor(std::chrono::milliseconds(2), stop)) return Failed("interrupted");
  }
  return {};
}

Expected<> LocalFarm::KeepAlive(const std::stop_token& stop) {
  constexpr int kMostRestarts = 10;
  for (int restarts = 0; SleepFor(std::chrono::milliseconds(200), stop);) {
    if (!TRY(door_.Lock(LOCK_EX | LOCK_NB))) continue;
    const Expected<bool> is_new = Start(stop);
    TRY(door_.Lock(LOCK_UN));
    if (TRY(is_new) && ++restarts > kMostRestarts) {
      return Failed("the local farm keeps ending; see {}", (folder() / kFarmLog).native());
    }
  }
  return {};
}

Expected<> LocalFarm::CheckAlive() {
  const std::scoped_lock lock(mutex_);
  return alive_;
}

LocalFarm::~LocalFarm() {
  watcher_ = {};
  // If a lock fails, the keeper still ends by itself, only a moment later.
  if (!door_.Lock(LOCK_EX) || !members_.Lock(LOCK_EX | LOCK_NB).value_or(false)) return;
  if (!members_.Lock(LOCK_UN) || !keeper_.Lock(LOCK_SH)) return;
  if (own_keeper_ != 0) waitpid(own_keeper_, nullptr, 0);
}

std::string LocalFarm::Address() const { return "unix:" + ShortPath(kCoordinatorSocket); }

std::string LocalFarm::RedisAddress() const { return "unix:" + ShortPath(kRedisSocket); }

std::string LocalFarm::ShortPath(std::string_view name) const {
  // A socket's path may have only 107 bytes.
  return std::format("/proc/{}/fd/{}/{}", getpid(), folder_.descriptor(), name);
}

}  // namespace opgrid
