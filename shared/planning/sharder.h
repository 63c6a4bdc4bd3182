#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"
#include "shared/base/files.h"
#include "shared/blobs/blob_store.h"
#include "shared/process/subprocess.h"

namespace opgrid {

/// Has one model after another sharded by opgrid-graph. That starts only once, and forks for each.
class Sharder {
 public:
  explicit Sharder(const BlobStore& blobs) : blobs_(blobs) {}

  /// Starts again each time the reference ends the child, which is noted in the job. A model that
  /// exhausts the limits comes back as unusable.
  Expected<v1::ShardOutcome> Shard(v1::ShardJob& job, const std::stop_token& stop);

  const BlobStore& blobs() const { return blobs_; }

 private:
  /// A child that has done its job stays, and counts as having succeeded.
  Expected<Exit> Attempt(std::chrono::steady_clock::time_point deadline,
                         const std::stop_token& stop);

  const BlobStore& blobs_;
  std::optional<ScratchFolder> scratch_;
  std::optional<Subprocess> child_;
  uint64_t memory_limit_ = 0;
  std::string program_;
  std::string last_line_;
};

}  // namespace opgrid
