#include "cli/farm/keeper.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <print>

#include "cli/farm/supervisor.h"
#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/process/stop_signals.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Both run in the farm's folder and name their sockets relative to it, because a socket's path
// may have only 107 bytes.

Command RedisCommand(const fs::path& folder) {
  return {.arguments = {ProgramPath("redis-server"), "--port", "0", "--unixsocket", "redis.sock",
                        "--appendonly", "yes", "--save", "", "--loglevel", "warning",
                        // It acts on SIGTERM at its next tick.
                        "--hz", "200"},
          .folder = folder,
          // It refuses to start under a locale that is not installed.
          .environment = {{"LC_ALL", "C"}},
          .grace = 30s};
}

Command CoordinatorCommand(const fs::path& folder, const fs::path& home) {
  return {
      .arguments = {ProgramPath("opgrid-coordinator"), "--redis", "unix:redis.sock", "--listen",
                    std::format("unix:{}", kCoordinatorSocket), "--blobs", home / "blobs",
                    "--lease", "5s", "--patience", "15s",
                    // A local run ends with its client, so it could not outlast a power cut anyway.
                    "--no-sync"},
      .folder = folder,
      .grace = 5s};
}

}  // namespace

Expected<> KeepFarm(const fs::path& home, const std::stop_token& stop) {
  const fs::path folder = home / kFarmFolder;
  File members = TRY(File::Open(folder / kMembersLock, O_RDWR));
  std::stop_source done;
  const std::stop_callback on_signal(stop, [&done] { done.request_stop(); });
  std::optional<Error> failure;
  {
    const auto log = [](std::string_view line) { std::println(stderr, "{}", line); };
    const auto fail = [&](const Error& error) {
      if (done.request_stop()) failure = error;
    };
    const Supervisor redis(RedisCommand(folder), log, fail);
    const Supervisor coordinator(CoordinatorCommand(folder, home), log, fail);
    // A wait for a lock cannot be interrupted, so the thread ends with the process.
    std::thread([descriptor = dup(members.descriptor()), done]() mutable {
      TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX));
      done.request_stop();
    }).detach();
    SleepFor(kNoTimeout, done.get_token());
  }
  if (failure) return std::unexpected(*failure);
  // Before the members' lock goes, so that whoever joins next finds no keeper.
  flock(STDIN_FILENO, LOCK_UN);
  return {};
}

}  // namespace opgrid
