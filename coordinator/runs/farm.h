#pragma once

#include <chrono>

#include "coordinator/store/job_queue.h"
#include "coordinator/store/run_store.h"
#include "coordinator/store/state.h"
#include "coordinator/store/worker_registry.h"
#include "shared/base/signal.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

struct FarmSettings {
  std::chrono::milliseconds lease = std::chrono::seconds(30);
  /// How long a run waits for a toolchain that no worker offers.
  std::chrono::milliseconds patience = std::chrono::minutes(10);
};

/// What the services and the runs' drivers share. Any thread may use any of it.
struct Farm {
  Farm(RedisUrl redis, BlobStore blob_store, const FarmSettings& farm_settings)
      : settings(farm_settings), blobs(std::move(blob_store)), state(std::move(redis)) {}

  const FarmSettings settings;
  const BlobStore blobs;
  State state;
  RunStore runs{state};
  JobQueue queue{state, settings.lease};
  WorkerRegistry workers{state, settings.lease};

  Signal jobs_queued;
  /// A run was submitted, cancelled or ended, a column was drained, or the offers changed.
  Signal runs_changed;
};

}  // namespace opgrid
