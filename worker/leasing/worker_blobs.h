#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>

#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Where a worker keeps its blobs.
struct WorkerBlobs {
  BlobStore store;
  /// Keeps a cache within its capacity.
  std::jthread trimmer;
};

/// A local farm's worker uses the farm's own folder, which spares copies and is never trimmed. Any
/// other has a cache apart from it.
Expected<WorkerBlobs> OpenWorkerBlobs(const std::filesystem::path& home, const std::string& server,
                                      uint64_t capacity);

}  // namespace opgrid
