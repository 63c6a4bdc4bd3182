#pragma once

#include <chrono>
#include <cstdint>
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
