#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Stores a report that need never be in memory as a whole. Protobuf reads messages that are
/// written one after another as one.
class ReportWriter {
 public:
  explicit ReportWriter(const BlobStore& blobs) : blobs_(blobs) {}

  /// Moves the report's columns to the disk. Its run's state must be final.
  Expected<> SetAside(v1::Report& report);

  /// Counts all the cells into the report's run, and stores the rest. Returns the digest once the
  /// blob would survive a power cut.
  Expected<std::string> Finish(v1::Report& report);

 private:
  void Count(const v1::Report& report);
  Expected<> Append(const v1::Report& part);

  const BlobStore& blobs_;
  std::optional<BlobWriter> blob_;
  uint64_t findings_ = 0;
  uint64_t errors_ = 0;
  uint64_t failed_on_ = 0;
  bool is_complete_ = true;
};

}  // namespace opgrid
