#pragma once

#include <filesystem>
#include <stop_token>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/blobs/blob_store.h"
#include "shared/toolchains/toolchain.h"
#include "worker/runners/runner.h"

namespace opgrid {

/// What trying a toolchain needs. All of it outlives whoever is given it.
struct Bench {
  const Toolchain& toolchain;
  const BlobStore& blobs;
  std::filesystem::path scratch;
};

/// Tries a trial once, in a folder of its own, and compares the outputs. The trial's blobs must be
/// in the store, and the result's are put there. A fault on our side is the verdict `error`.
v1::Result Judge(const Bench& bench, Runner& runner, const v1::Trial& trial,
                 const std::stop_token& stop);

}  // namespace opgrid
