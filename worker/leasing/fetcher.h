#pragma once

#include <span>
#include <stop_token>
#include <thread>

#include "shared/blobs/blob_store.h"
#include "shared/rpc/connection.h"
#include "worker/judging/batch_judge.h"

namespace opgrid {

/// Starts to download the batch's blobs, in its order, so that later ones arrive while earlier
/// cases run. Sets each `has_blobs`, and gives an error to what can never be run.
std::jthread FetchAhead(const Connection& coordinator, const BlobStore& blobs,
                        std::span<Assignment> batch, std::stop_token stop);

}  // namespace opgrid
