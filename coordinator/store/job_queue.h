#pragma once

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "coordinator/store/state.h"
#include "opgrid/v1/result.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Jobs are queued for one fingerprint of one toolchain, in one pool of workers.
struct QueueName {
  std::string pool;
  std::string toolchain;
  std::string fingerprint;

  std::string Key() const;
};

/// What is appended to a cached result, in a run that reuses it.
std::string CachedMark();

struct Lease {
  std::string token;
  std::string trial;
};

struct LeaseEnd {
  std::string token;
  /// Null hands the job back untried.
  const v1::Result* result = nullptr;
};

struct QueueDepth {
  std::string toolchain;
  int64_t waiting = 0;
  int64_t leased = 0;
  /// Of the oldest job of either kind.
  std::chrono::milliseconds age{};
};

/// Results are counted under the first of these that their time does not exceed, or under +Inf.
inline constexpr std::array kJobSecondsBounds = {0.01, 0.1, 1.0, 10.0, 60.0, 300.0, 1800.0};

/// attempts.lua has the rules for a job whose attempt gives no result.
class JobQueue {
 public:
  JobQueue(State& state, std::chrono::milliseconds lease) : state_(state), lease_(lease) {}

  /// Adds the trials that the run's column does not have yet. The column must be pinned.
  /// `recheck` is as in Submission.
  Expected<> Enqueue(const std::string& run, const std::string& toolchain,
                     const std::vector<std::string>& trials, bool use_cache, double recheck = 0);

  /// Also takes back the queue's expired leases. Does not block.
  Expected<std::vector<Lease>> Acquire(const QueueName& queue, const std::string& worker,
                                       size_t count);

  /// Returns the tokens that are no longer good.
  Expected<std::vector<std::string>> Renew(const std::string& worker,
                                           const std::vector<std::string>& tokens);

  /// Returns the tokens that were no longer good, whose results were ignored.
  Expected<std::vector<std::string>> Complete(const std::vector<LeaseEnd>& ends);

  /// Hands back every job that the worker holds.
  Expected<> ReleaseAll(const std::string& worker);

  /// One for each queue that an unfinished run uses. A toolchain may have several.
  Expected<std::vector<QueueDepth>> Measure();

  std::chrono::milliseconds lease() const { return lease_; }

 private:
  State& state_;
  const std::chrono::milliseconds lease_;
};

}  // namespace opgrid
