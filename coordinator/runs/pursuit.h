#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "coordinator/followups/follow_up.h"
#include "coordinator/replay/losses.h"
#include "coordinator/replay/replay.h"
#include "coordinator/runs/farm.h"

namespace opgrid {

/// Queues the jobs and derives the trials that a run's results call for, with as few replays as it
/// can. What it remembers only saves work.
class Pursuit {
 public:
  using Clock = std::chrono::steady_clock;

  Pursuit(Farm& farm, Losses& losses) : farm_(farm), losses_(losses) {}

  /// The submitted toolchains whose columns should be looked at now. One whose jobs are all done is
  /// always due. One with some new results is due only after a rest.
  std::vector<std::string> ListDue(const StoredRun& stored, const v1::Submission& submission,
                                   Clock::time_point now) const;
  Expected<> Pursue(const StoredRun& stored, const v1::Submission& submission,
                    const std::vector<std::string>& toolchains, Clock::time_point now,
                    const std::stop_token& stop);

  /// The toolchains with outstanding jobs.
  std::set<std::string> Awaited() const;
  Clock::time_point rests_until() const { return rests_until_; }

  /// Makes every column due for a whole replay.
  void Forget() { columns_.clear(); }

 private:
  struct Column {
    /// The toolchains that it has jobs outstanding on, each with how many were done by then. Unset
    /// while it is due whatever the results.
    std::optional<std::map<std::string, uint64_t>> awaited;
    std::vector<OpenSearch> searches;
    /// The results that `searches` need.
    Replay::TrialSets asked;
    uint32_t restarts = 0;
  };

  Expected<> QueueJobs(const StoredRun& stored, const v1::Submission& submission,
                       const std::vector<std::string>& toolchains, Derivations& derivations);
  Expected<> ReplayColumn(const StoredRun& stored, const std::string& toolchain,
                          const FollowUpContext& context);
  /// Takes out those that end.
  static void ResumeSearches(Column& column, const FollowUpContext& context);
  Expected<> QueueWanted(const StoredRun& stored, const v1::Submission& submission,
                         const Replay::Wanted& wanted, Column& column);

  Farm& farm_;
  Losses& losses_;
  std::map<std::string, Column> columns_;
  Clock::time_point rests_until_;
};

}  // namespace opgrid
