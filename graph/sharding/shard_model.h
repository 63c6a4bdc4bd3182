#pragma once

#include "graph/reference/reference.h"
#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Chooses inputs, walks the model, and stores its cases and its whole-model trial. An unusable
/// model and options that do not fit are outcomes; an error is a fault on our side.
Expected<v1::ShardOutcome> ShardModel(const v1::ShardJob& job, const BlobStore& blobs,
                                      Reference& reference);

}  // namespace opgrid
