#pragma once

#include <chrono>
#include <stop_token>

#include "coordinator/retention/policy.h"
#include "coordinator/runs/farm.h"
#include "opgrid/v1/farm_service.pb.h"
#include "shared/base/error.h"
#include "shared/base/files.h"

namespace opgrid {

/// Decides when garbage is collected. The coordinators of a farm take turns, through a lock file
/// whose time is that of the last collection. Any thread may use it.
class CollectionScheduler {
 public:
  CollectionScheduler(Farm& farm, const RetentionPolicy& policy, std::stop_token stop)
      : farm_(farm), policy_(policy), stop_(std::move(stop)) {}

  /// Waits for a collection that is under way.
  Expected<v1::CollectGarbageResponse> CollectNow(const v1::CollectGarbageRequest& request) const;

  /// Collects whenever the last collection is `interval` old, until stopped. It lowers the calling
  /// thread's priority.
  void CollectEvery(std::chrono::milliseconds interval) const;

 private:
  Expected<File> OpenLock() const;
  Expected<v1::CollectGarbageResponse> Collect(const File& lock, const RetentionPolicy& policy,
                                               bool dry_run) const;
  Expected<> CollectIfDue(std::chrono::milliseconds interval) const;
  void AwaitWork(std::chrono::milliseconds longest) const;

  Farm& farm_;
  const RetentionPolicy policy_;
  const std::stop_token stop_;
};

}  // namespace opgrid
