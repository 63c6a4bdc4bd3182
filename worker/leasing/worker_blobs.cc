#include "worker/leasing/worker_blobs.h"

#include <chrono>

#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "worker/leasing/blob_cache.h"

namespace opgrid {
namespace {

void KeepTrimming(const std::stop_token& stop, const std::filesystem::path& folder,
                  uint64_t capacity) {
  Complaint complaint("trimming the blob cache");
  do {
    const Expected<> trimmed =
        TrimBlobCache(folder, capacity, std::chrono::system_clock::now(), stop);
    if (!stop.stop_requested()) complaint.Note(trimmed);
  } while (SleepFor(std::chrono::minutes(10), stop));
}

}  // namespace

Expected<WorkerBlobs> OpenWorkerBlobs(const std::filesystem::path& home, const std::string& server,
                                      uint64_t capacity) {
  std::error_code ignored;
  if (server.starts_with("unix:") && std::filesystem::exists(home / "blobs", ignored)) {
    return WorkerBlobs{.store = TRY(BlobStore::Open(home / "blobs"))};
  }
  const BlobStore cache = TRY(BlobStore::Open(home / "worker-blobs"));
  return WorkerBlobs{cache, std::jthread(KeepTrimming, cache.folder(), capacity)};
}

}  // namespace opgrid
