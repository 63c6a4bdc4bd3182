#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "coordinator/runs/farm.h"
#include "coordinator/runs/supply.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Takes one run from wherever it stands to its end. All that it holds can be rebuilt from Redis
/// and the blobs, so another driver may take over at any point.
class RunDriver {
 public:
  using Clock = std::chrono::steady_clock;

  RunDriver(Farm& farm, std::string run) : farm_(farm), id_(std::move(run)) {}

  /// Does all that can be done without waiting for a worker, and returns whether the run has
  /// ended. `stop_sharding` ends graph work early, for a cancelled run or a coordinator that exits.
  Expected<bool> Advance(Clock::time_point now, const std::stop_token& stop_sharding);

 private:
  Expected<> Shard(const StoredRun& stored, const std::stop_token& stop);
  /// Pins or abandons the toolchains that the run waits for. Returns whether it did either.
  Expected<bool> ReviewToolchains(const StoredRun& stored, Clock::time_point now);
  std::optional<std::string> ReasonToAbandon(const std::string& toolchain, const Supply& supply,
                                             Clock::time_point now);
  /// Derives the trials and queues the jobs that the results so far call for, or ends the run.
  Expected<> QueueOrEnd(const StoredRun& stored, const std::stop_token& stop);
  Expected<> End(v1::Report report, v1::RunState state, const std::string& failure = "");

  Farm& farm_;
  const std::string id_;
  std::optional<v1::Submission> submission_;
  std::optional<v1::Plan> plan_;
  /// The toolchains that had jobs outstanding at the last replay. Unset before the first.
  std::optional<std::set<std::string>> awaited_;
  std::map<std::string, Clock::time_point> unserved_since_;
};

}  // namespace opgrid
