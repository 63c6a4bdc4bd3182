#pragma once

#include <optional>

#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

// What sharding gave is kept beside the blobs, under a digest of the job and of opgrid-graph.
namespace opgrid {

Expected<> RememberSharding(const v1::ShardJob& job, const v1::ShardOutcome& outcome,
                            const BlobStore& blobs);

/// Nothing unless every blob that it leads to is there and undamaged.
std::optional<v1::ShardOutcome> RecallSharding(const v1::ShardJob& job, const BlobStore& blobs);

}  // namespace opgrid
