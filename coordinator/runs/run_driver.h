#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "coordinator/runs/farm.h"
#include "coordinator/runs/provisioner.h"
#include "coordinator/runs/pursuit.h"
#include "coordinator/runs/report_writer.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Takes one run from wherever it stands to its end. All that it holds can be rebuilt from Redis
/// and the blobs, so another driver may take over at any point.
class RunDriver {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMostFailures = 5;

  RunDriver(Farm& farm, std::string run) : farm_(farm), id_(std::move(run)) {}

  /// Does all that can be done without waiting for a worker, and returns whether the run has
  /// ended. `stop` ends graph work early, for a cancelled run or a coordinator that exits.
  ///
  /// Call it again after an error. A run outlasts any outage or lack of room, but other failures
  /// end it if there are kMostFailures in a row.
  Expected<bool> Advance(Clock::time_point now, const std::stop_token& stop);

  /// Before this, Advance passes over new results unless they end a column's wait.
  Clock::time_point rests_until() const { return pursuit_.rests_until(); }

 private:
  Expected<bool> Proceed(Clock::time_point now, const std::stop_token& stop);
  Expected<> Shard(const StoredRun& stored, const std::stop_token& stop);
  /// Makes again what is noted in `losses_`.
  Expected<> Repair(const StoredRun& stored, const std::stop_token& stop);
  /// Ends the run with its matrix, unless Redis has lost a part of that.
  Expected<> Finish(const StoredRun& stored, const std::stop_token& stop);
  Expected<> EndWithoutMatrix(const StoredRun& stored, v1::RunState state,
                              const std::string& failure = "");
  Expected<> End(v1::Report& report, ReportWriter& writer);

  Farm& farm_;
  const std::string id_;
  std::optional<v1::Submission> submission_;
  Provisioner provisioner_{farm_};
  Losses losses_;
  Pursuit pursuit_{farm_, losses_};
  /// The messages of those in a row that waiting will not cure.
  std::vector<std::string> failures_;
};

}  // namespace opgrid
