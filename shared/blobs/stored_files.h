#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "shared/base/error.h"

// The files of a blob folder, as whoever cleans it sees them. A file's modification time is that
// of its last use.
namespace opgrid {

/// Nothing is removed this soon after its last use: whatever needs it may still be on its way.
inline constexpr std::chrono::hours kGracePeriod{1};

struct StoredFile {
  std::filesystem::path path;
  uint64_t bytes = 0;
  std::chrono::system_clock::time_point used;
};

using FileVisitor = std::function<Expected<>(const StoredFile&)>;

/// Visits the regular files directly in a folder, which need not exist.
Expected<> ForEachFile(const std::filesystem::path& folder, const FileVisitor& visit);

/// Passes over whatever is not a blob in its proper place.
Expected<> ForEachBlob(const std::filesystem::path& blob_folder, const FileVisitor& visit);

/// Returns false, and leaves the file, if someone has used it since it was listed.
Expected<bool> RemoveUnused(const StoredFile& file, const std::filesystem::path& blob_folder);

}  // namespace opgrid
