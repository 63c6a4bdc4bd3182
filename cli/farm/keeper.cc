#include "cli/farm/keeper.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "cli/farm/change_log.h"
#include "cli/farm/supervisor.h"
#include "shared/base/files.h"
#include "shared/base/locations.h"
#include "shared/process/stop_signals.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr uint64_t kLongestLostTail = 64 << 20;
constexpr std::string_view kDefaultSizeLimit = "20GiB";

/// Only a new farm gets the default, since an older one may hold more, and must lose nothing.
Expected<std::string> SizeLimit(const fs::path& folder) {
  if (const char* chosen = std::getenv("OPGRID_MAX_SIZE"); chosen != nullptr && *chosen != '\0') {
    return chosen;
  }
  const fs::path file = folder / "max-size";
  if (std::error_code error;
      !fs::exists(folder / kStateFolder, error) && !fs::exists(file, error)) {
    TRY(ReplaceFile(file, std::format("{}\n", kDefaultSizeLimit)));
  }
  const std::string text = ReadFile(file).value_or("");
  const std::string_view limit = absl::StripAsciiWhitespace(text);
  return std::string(limit.empty() ? "none" : limit);
}

// Both run in the farm's folder and name their sockets relative to it, because a socket's path
// may have only 107 bytes.

Command RedisCommand(const fs::path& folder) {
  const uint64_t may_drop = BackUpIfCutByPower(folder) ? kLongestLostTail : 0;
  return {
      .arguments = {ProgramPath("redis-server"), "--port", "0", "--unixsocket",
                    std::string(kRedisSocket), "--appendonly", "yes", "--save", "", "--loglevel",
                    "warning",
                    // It acts on SIGTERM at its next tick.
                    "--hz", "200", "--aof-load-corrupt-tail-max-size", std::to_string(may_drop),
                    // Every command starts Redis, and a snapshot loads far faster than a log.
                    "--auto-aof-rewrite-min-size", "512kb", "--auto-aof-rewrite-percentage", "25"},
      .folder = folder,
      // It refuses to start under a locale that is not installed.
      .environment = {{"LC_ALL", "C"}},
      .grace = 30s};
}

Command CoordinatorCommand(const fs::path& folder, const fs::path& home,
                           const std::string& size_limit) {
  return {
      .arguments = {ProgramPath("opgrid-coordinator"), "--redis",
                    std::format("unix:{}", kRedisSocket), "--listen",
                    std::format("unix:{}", kCoordinatorSocket), "--blobs", home / "blobs",
                    "--lease", "5s", "--patience", "15s", "--gc-on-request", "--max-size",
                    size_limit,
                    // A local run ends with its client, so it could not outlast a power cut anyway.
                    "--no-sync"},
      .folder = folder,
      // The member that started the farm may take its own temporary folder away.
      .environment = {{"TMPDIR", folder / "tmp"}},
      .grace = 5s};
}

}  // namespace

Expected<> KeepFarm(const fs::path& home, const std::stop_token& stop) {
  const fs::path folder = home / kFarmFolder;
  File members = TRY(File::Open(folder / kMembersLock, O_RDWR));
  RemoveTree(folder / "tmp");
  const std::string size_limit = TRY(SizeLimit(folder));
  std::stop_source done;
  const std::stop_callback on_signal(stop, [&done] { done.request_stop(); });
  std::optional<Error> failure;
  {
    const auto log = [](std::string_view line) {
      // It must not throw on a full disk.
      std::fputs(std::format("{}\n", line).c_str(), stderr);
    };
    const auto fail = [&](const Error& error) {
      if (done.request_stop()) failure = error;
    };
    const Supervisor redis(RedisCommand(folder), log, fail);
    std::optional<Supervisor> coordinator(std::in_place,
                                          CoordinatorCommand(folder, home, size_limit), log, fail);
    // A wait for a lock cannot be interrupted, so the thread ends with the process.
    std::thread([descriptor = dup(members.descriptor()), done]() mutable {
      TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX));
      done.request_stop();
    }).detach();
    SleepFor(kNoTimeout, done.get_token());
    coordinator.reset();
    if (!failure) AwaitSnapshot(folder);
  }
  if (failure) return std::unexpected(*failure);
  // Before the members' lock goes, so that whoever joins next finds no keeper.
  flock(STDIN_FILENO, LOCK_UN);
  return {};
}

}  // namespace opgrid
