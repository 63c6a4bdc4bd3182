#pragma once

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

struct Lease {
  std::string token;
  std::string trial;
};

struct LeaseEnd {
  std::string token;
  /// Null hands the job back untried.
  const v1::Result* result = nullptr;
};

struct Completion {
  std::vector<std::string> lost_tokens;
  bool requeued_a_job = false;
  bool drained_a_column = false;
};

class JobQueue {
 public:
  /// A case that kills its workers must not tour the whole farm.
  static constexpr int kMostAttempts = 3;

  JobQueue(State& state, std::chrono::milliseconds lease) : state_(state), lease_(lease) {}

  /// Adds the trials that the run's column does not have yet. The column must be pinned.
  Expected<> Enqueue(const std::string& run, const std::string& toolchain,
                     const std::vector<std::string>& trials, bool use_cache);

  /// Also takes back the queue's expired leases. Does not block.
  Expected<std::vector<Lease>> Acquire(const QueueName& queue, const std::string& worker,
                                       size_t count);

  /// Returns the tokens that are no longer good.
  Expected<std::vector<std::string>> Renew(const std::string& worker,
                                           const std::vector<std::string>& tokens);

  Expected<Completion> Complete(const std::vector<LeaseEnd>& ends);

  std::chrono::milliseconds lease() const { return lease_; }

 private:
  State& state_;
  const std::chrono::milliseconds lease_;
};

}  // namespace opgrid
