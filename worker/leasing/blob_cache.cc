#include "worker/leasing/blob_cache.h"

#include <functional>
#include <map>

#include "shared/blobs/blob_store.h"
#include "shared/blobs/stored_files.h"

namespace opgrid {

Expected<> TrimBlobCache(const std::filesystem::path& folder, uint64_t capacity,
                         std::chrono::system_clock::time_point now, const std::stop_token& stop) {
  using Time = std::chrono::system_clock::time_point;
  const auto remove_before = [&](Time cutoff) {
    return [&, cutoff](const StoredFile& file) -> Expected<> {
      if (stop.stop_requested()) return Failed("interrupted");
      if (file.used < cutoff) TRY(RemoveUnused(file, folder));
      return {};
    };
  };
  TRY(ForEachFile(PartialFolder(folder), remove_before(now - kGracePeriod)));

  // Two passes, so that the names of millions of blobs are never in memory.
  std::map<Time, uint64_t, std::greater<>> bytes_by_use;
  TRY(ForEachBlob(folder, [&](const StoredFile& file) -> Expected<> {
    if (stop.stop_requested()) return Failed("interrupted");
    bytes_by_use[std::chrono::floor<std::chrono::seconds>(file.used)] += file.bytes;
    return {};
  }));
  uint64_t total = 0;
  for (const auto& [used, bytes] : bytes_by_use) {
    total += bytes;
    if (total <= capacity || used >= now - kGracePeriod) continue;
    return ForEachBlob(folder, remove_before(used + std::chrono::seconds(1)));
  }
  return {};
}

}  // namespace opgrid
