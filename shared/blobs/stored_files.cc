#include "shared/blobs/stored_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <string>

#include "shared/base/digest.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

std::optional<StoredFile> Inspect(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return StoredFile{path, static_cast<uint64_t>(status.st_size),
                    std::chrono::system_clock::from_time_t(status.st_mtime) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec)};
}

}  // namespace

Expected<> ForEachFile(const fs::path& folder, const FileVisitor& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (const std::optional<StoredFile> file = Inspect(entry->path())) TRY(visit(*file));
  }
  if (!error || error == std::errc::no_such_file_or_directory) return {};
  return Failed("cannot list {}: {}", folder.native(), error.message());
}

Expected<> ForEachBlob(const fs::path& blob_folder, const FileVisitor& visit) {
  for (int first_byte = 0; first_byte < 256; ++first_byte) {
    const std::string prefix = std::format("{:02x}", first_byte);
    TRY(ForEachFile(blob_folder / prefix, [&](const StoredFile& file) {
      const std::string name = file.path.filename();
      return IsDigest(name) && name.starts_with(prefix) ? visit(file) : Expected<>();
    }));
  }
  return {};
}

Expected<bool> RemoveUnused(const StoredFile& file, const fs::path& blob_folder) {
  const auto is_unused = [&](const fs::path& path) {
    const std::optional<StoredFile> now = Inspect(path);
    return now && now->used == file.used;
  };
  if (!is_unused(file.path)) return false;
  // A use could still come between that look and an unlink. Once the file has another name, a use
  // either shows in its time, or finds nothing and writes the file anew.
  fs::path aside = PartialFolder(blob_folder) / RandomHex(16);
  if (std::rename(file.path.c_str(), aside.c_str()) != 0) {
    // On a full disk even a new name may not fit, and that is when room is wanted most.
    if (errno != ENOSPC && errno != EDQUOT && errno != ENOENT) {
      return SystemError("remove", file.path.native());
    }
    aside = file.path;
  }
  if (!is_unused(aside)) {
    if (std::rename(aside.c_str(), file.path.c_str()) == 0 || errno == ENOENT) return false;
    return SystemError("restore", file.path.native());
  }
  if (unlink(aside.c_str()) != 0 && errno != ENOENT) return SystemError("remove", aside.native());
  return true;
}

}  // namespace opgrid
