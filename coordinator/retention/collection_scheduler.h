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
/// whose time is that of the last collection, and which holds the disk's free bytes after it. Any
/// thread may use it.
class CollectionScheduler {
 public:
  CollectionScheduler(Farm& farm, const RetentionPolicy& policy, std::chrono::milliseconds interval,
                      std::stop_token stop)
      : farm_(farm), policy_(policy), interval_(interval), stop_(std::move(stop)) {}

  /// Waits for a collection that is under way.
  Expected<v1::CollectGarbageResponse> CollectNow(const v1::CollectGarbageRequest& request) const;

  /// Collects whenever that is due, until stopped. It lowers the calling thread's priority.
  void KeepCollecting() const;

 private:
  Expected<File> OpenLock() const;
  Expected<v1::CollectGarbageResponse> Collect(const File& lock, const RetentionPolicy& policy,
                                               const v1::CollectGarbageRequest& request) const;
  /// The last collection is `interval_` old, or the disk has lost a tenth of the size limit since.
  Expected<bool> IsDue(const File& lock) const;
  uint64_t FreeBytes() const;

  Farm& farm_;
  const RetentionPolicy policy_;
  const std::chrono::milliseconds interval_;
  const std::stop_token stop_;
};

}  // namespace opgrid
