#pragma once

#include <deque>
#include <memory>
#include <stop_token>
#include <string>

#include "shared/blobs/blob_store.h"
#include "shared/rpc/connection.h"
#include "worker/leasing/held_leases.h"
#include "worker/leasing/toolchain_health.h"
#include "worker/signal/signal.h"

namespace opgrid {

/// The steps by which a worker ends. Each comes after the one before.
struct Shutdown {
  /// Begin no more jobs.
  std::stop_source drain;
  /// Drop the running jobs too, and report once.
  std::stop_source halt;
  /// Stop waiting for the coordinator.
  std::stop_source leave;
};

/// What a worker's threads share.
struct WorkerState {
  const std::string worker;
  const std::string pool;
  const Connection coordinator;
  const BlobStore blobs;
  Shutdown shutdown;
  Signal offers_changed;
  HeldLeases leases;
  /// Null unless a toolchain has a board.
  std::unique_ptr<BoardAccess> boards;
  std::deque<ToolchainHealth> toolchains;
};

/// Leases batches of jobs and works through them, one case at a time, until drained. Slots with
/// different numbers begin with different toolchains.
void RunSlot(WorkerState& state, size_t number);

}  // namespace opgrid
