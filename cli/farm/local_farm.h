#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "shared/base/error.h"
#include "shared/base/files.h"

namespace opgrid {

/// Membership in the one Redis and coordinator of an $OPGRID_HOME. A keeper process runs them
/// while anyone is a member. Members hold a lock, so a member that is killed leaves too. If the
/// keeper is killed, a member starts another.
class LocalFarm {
 public:
  /// A reader uploads and submits nothing, so the farm counts as idle beside it.
  enum class Part { kClient, kReader };

  /// Starts the farm unless it is running, and waits until it listens.
  static Expected<std::unique_ptr<LocalFarm>> Join(const std::filesystem::path& home,
                                                   const std::stop_token& stop,
                                                   Part part = Part::kClient);

  LocalFarm(File folder, File door, File members, File keeper)
      : folder_(std::move(folder)),
        door_(std::move(door)),
        members_(std::move(members)),
        keeper_(std::move(keeper)) {}
  LocalFarm(const LocalFarm&) = delete;
  LocalFarm& operator=(const LocalFarm&) = delete;
  /// The last member waits until the farm is gone.
  ~LocalFarm();

  /// These two are good for this process and its children.
  std::string Address() const;
  std::string RedisAddress() const;
  const std::filesystem::path& folder() const { return folder_.path(); }
  /// When it joined, if there was no other member then.
  std::optional<std::chrono::system_clock::time_point> idle_at() const { return idle_at_; }
  /// Fails once the farm has ended and cannot be started again.
  Expected<> CheckAlive();

 private:
  /// Returns whether it had to start a keeper. The door must be locked.
  Expected<bool> Start(const std::stop_token& stop);
  Expected<> AwaitSocket(const std::stop_token& stop);
  Expected<> KeepAlive(const std::stop_token& stop);
  std::string ShortPath(std::string_view name) const;

  File folder_;
  /// Locked while someone joins or leaves.
  File door_;
  /// Each member holds a shared lock, and the keeper waits for an exclusive one.
  File members_;
  /// Locked for as long as the keeper lives.
  File keeper_;
  pid_t own_keeper_ = 0;
  std::optional<std::chrono::system_clock::time_point> idle_at_;

  std::mutex mutex_;
  Expected<> alive_;
  std::jthread watcher_;
};

}  // namespace opgrid
