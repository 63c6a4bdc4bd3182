#pragma once

#include <chrono>
#include <cstdint>

#include "coordinator/store/job_queue.h"
#include "coordinator/store/news.h"
#include "coordinator/store/run_store.h"
#include "coordinator/store/state.h"
#include "coordinator/store/worker_registry.h"
#include "shared/base/fair_semaphore.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

struct FarmSettings {
  std::chrono::milliseconds lease = std::chrono::seconds(30);
  /// How long a run waits for a toolchain that no worker offers.
  std::chrono::milliseconds patience = std::chrono::minutes(10);
  /// Whether runs in progress must survive a power cut. Reports are synced in any case.
  bool sync = true;
  uint64_t max_blob_bytes = uint64_t{64} << 30;
  /// Each has a thread.
  size_t max_unfinished_runs = 1000;
  /// Whether ended runs are queued for a webhook.
  bool has_webhook = false;
};

/// What the services and the runs' drivers share. Any thread may use any of it.
struct Farm {
  Farm(RedisUrl redis, BlobStore blob_store, const FarmSettings& farm_settings)
      : settings(farm_settings),
        blobs(std::move(blob_store)),
        state(std::move(redis), settings.sync) {}

  /// A lack of room holds up every run, so whoever waits for one is told.
  Expected<> NoteIfFull(Expected<> outcome) {
    if (!outcome && outcome.error().kind == Error::Kind::kFull) {
      runs.NoteStall("", outcome.error().message);
    }
    return outcome;
  }

  const FarmSettings settings;
  const BlobStore blobs;
  State state;
  RunStore runs{state};
  JobQueue queue{state, settings.lease};
  WorkerRegistry workers{state, settings.lease};
  News news;

  /// A replay holds a plan and a column in memory.
  FairSemaphore replays{2};
};

}  // namespace opgrid
