#pragma once

#include <deque>
#include <stop_token>
#include <string>

#include "shared/base/signal.h"
#include "shared/blobs/blob_store.h"
#include "shared/rpc/connection.h"
#include "worker/leasing/held_leases.h"
#include "worker/leasing/station.h"

namespace opgrid {

/// What a worker's threads share.
struct WorkerState {
  const std::string worker;
  const std::string pool;
  const Connection coordinator;
  const BlobStore blobs;
  Signal offers_changed;
  HeldLeases leases;
  std::deque<Station> stations;
};

/// Leases batches of jobs and works through them, one case at a time, until stopped. Slots with
/// different numbers begin with different toolchains.
void RunSlot(WorkerState& state, size_t number, const std::stop_token& stop);

}  // namespace opgrid
