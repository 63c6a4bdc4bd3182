#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace opgrid {

struct RetentionPolicy {
  /// From a run's end.
  std::chrono::milliseconds keep_runs{};
  /// Of those that have ended.
  uint64_t max_runs = 0;
  /// From a cached result's last use.
  std::chrono::milliseconds keep_results{};
  /// Of the files that something leads to. 0 is no limit.
  uint64_t max_bytes = 0;
  /// Garbage from before this time may go. Unset leaves it the grace period.
  std::optional<std::chrono::system_clock::time_point> idle_at;
};

struct RunFacts {
  std::string id;
  bool has_ended = false;
  /// Since it ended.
  std::chrono::milliseconds age{};
  /// The next run of its suite would be compared with it.
  bool is_next_baseline = false;
  /// Its baseline, and the run that it depends on.
  std::vector<std::string> needs;
};

/// Takes the runs newest first, and returns the ids of those that may go.
std::set<std::string> ExpiredRuns(const std::vector<RunFacts>& runs, const RetentionPolicy& policy);

}  // namespace opgrid
