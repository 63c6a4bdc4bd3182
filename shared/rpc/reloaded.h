#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <system_error>
#include <utility>

#include "shared/base/error.h"

namespace opgrid {

/// A credential that follows its file, so that it can be replaced without a restart. Any thread
/// may use it.
template <typename T>
class Reloaded {
 public:
  using Loader = std::function<Expected<T>()>;

  /// `load` is called again only if `file` is a regular file: a pipe can be read but once.
  static Expected<std::shared_ptr<Reloaded>> From(const std::filesystem::path& file, Loader load) {
    T first = TRY(load());
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) load = nullptr;
    return std::make_shared<Reloaded>(std::move(first), std::move(load));
  }

  Reloaded(T first, Loader load)
      : load_(std::move(load)), value_(std::make_shared<const T>(std::move(first))) {}

  /// At most a second old. While loading fails, it is the last good value.
  std::shared_ptr<const T> Get() {
    const std::scoped_lock lock(mutex_);
    if (const auto now = Clock::now(); load_ && now - loaded_ > std::chrono::seconds(1)) {
      loaded_ = now;
      if (Expected<T> fresh = load_()) value_ = std::make_shared<const T>(*std::move(fresh));
    }
    return value_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Loader load_;
  std::mutex mutex_;
  std::shared_ptr<const T> value_;
  Clock::time_point loaded_ = Clock::now();
};

}  // namespace opgrid
