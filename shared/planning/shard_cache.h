#pragma once

#include <stop_token>

#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"
#include "shared/planning/sharder.h"

namespace opgrid {

/// Runs the job in a child, and keeps its outcome beside the blobs, under a digest of the job and
/// of opgrid-graph. With `reuse`, a kept outcome is taken if all its blobs are there and undamaged.
Expected<v1::ShardOutcome> ShardOrReuse(const v1::ShardJob& job, Sharder& sharder, bool reuse,
                                        const std::stop_token& stop);

}  // namespace opgrid
