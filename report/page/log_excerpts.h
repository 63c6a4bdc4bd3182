#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "shared/base/error.h"

namespace opgrid {

/// Gives logs by their digests. It leaves out those that are no longer stored.
using LogSource =
    std::function<Expected<std::map<std::string, std::string>>(std::span<const std::string>)>;

/// As many logs as a page can afford.
struct LogExcerpts {
  static constexpr size_t kMostLogs = 1000;
  static constexpr size_t kMostBytesEach = 16 << 10;
  static constexpr size_t kMostBytes = 4 << 20;

  /// Takes them in order until a limit is reached. A failure costs only the logs not yet fetched.
  static LogExcerpts Fetch(std::span<const std::string> digests, const LogSource& source);

  struct Excerpt {
    std::string text;
    /// It lacks its middle, and says so there.
    bool is_cut = false;
  };

  std::map<std::string, Excerpt> by_digest;
  /// How many were asked for and are no longer stored.
  size_t gone = 0;
  /// Why the fetching stopped early, if it did.
  std::string failure;
};

}  // namespace opgrid
