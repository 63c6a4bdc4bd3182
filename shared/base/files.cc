#include "shared/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "shared/base/digest.h"

namespace opgrid {

namespace fs = std::filesystem;

Expected<File> File::Open(const fs::path& path, int flags, int mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return SystemError("open", path.native());
  return File(descriptor, path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Expected<> File::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) return SystemError("write", path_.native());
    bytes.remove_prefix(written);
  }
  return {};
}

Expected<bool> File::Lock(int operation) {
  if (TEMP_FAILURE_RETRY(flock(descriptor_, operation)) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return SystemError("lock", path_.native());
}

Expected<ScratchFolder> ScratchFolder::CreateIn(const fs::path& parent) {
  TRY(CreateFolders(parent));
  std::string name = fs::absolute(parent) / "opgrid-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return SystemError("create a folder in", parent.native());
  return ScratchFolder(name);
}

std::filesystem::path TemporaryFolder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen == nullptr || *chosen == '\0' ? "/tmp" : chosen;
}

Expected<ScratchFolder> ScratchFolder::CreateTemporary() { return CreateIn(TemporaryFolder()); }

ScratchFolder::~ScratchFolder() {
  if (!path_.empty()) RemoveTree(path_);
}

Expected<> ReadChunks(const fs::path& path,
                      const std::function<Expected<>(std::string_view)>& consume) {
  constexpr size_t kChunkSize = 1 << 20;
  const File file = TRY(File::Open(path, O_RDONLY));
  const auto buffer = std::make_unique_for_overwrite<std::array<char, kChunkSize>>();
  while (true) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file.descriptor(), buffer->data(), kChunkSize));
    if (size < 0) return SystemError("read", path.native());
    if (size == 0) return {};
    TRY(consume(std::string_view(buffer->data(), size)));
  }
}

Expected<std::string> ReadFile(const fs::path& path) {
  std::string bytes;
  std::error_code unknown_size;
  if (const auto size = fs::file_size(path, unknown_size); !unknown_size) bytes.reserve(size);
  TRY(ReadChunks(path, [&](std::string_view chunk) -> Expected<> {
    bytes += chunk;
    return {};
  }));
  return bytes;
}

Expected<> WriteFile(const fs::path& path, std::string_view bytes) {
  return TRY(File::Open(path, O_WRONLY | O_CREAT | O_TRUNC)).Write(bytes);
}

Expected<> ReplaceFile(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) return WriteFile(path, bytes);

  const fs::path partial = std::format("{}.{}.partial", path.native(), RandomHex(8));
  // What replaces a private file is never readable by others, not even for a moment.
  Expected<> written = File::Open(partial, O_WRONLY | O_CREAT, fs::exists(status) ? 0600 : 0666)
                           .and_then([&](File file) { return file.Write(bytes); })
                           .and_then([&] { return MoveOver(partial, path); });
  if (!written) fs::remove(partial, error);
  return written;
}

Expected<> MoveOver(const fs::path& from, const fs::path& to) {
  // Either fails where the file system has no such thing, or the user lacks the right.
  if (struct stat old{}; stat(to.c_str(), &old) == 0) {
    std::ignore = chown(from.c_str(), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    chmod(from.c_str(), old.st_mode & ACCESSPERMS);
  }
  if (rename(from.c_str(), to.c_str()) != 0) return SystemError("write", to.native());
  return {};
}

void RemoveTree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error || !fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    RemoveTree(entry->path());
  }
  fs::remove(path, error);
}

std::string StampOf(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return std::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

Expected<> CreateFolders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error) return {};
  errno = error.value();
  return SystemError("create", path.native());
}

Expected<> CopyTree(const fs::path& from, const fs::path& to) {
  TRY(CreateFolders(to.parent_path()));
  std::error_code error;
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::overwrite_existing, error);
  if (!error) return {};
  errno = error.value();
  return SystemError(std::format("copy {} to", from.native()), to.native());
}

bool StaysInside(const fs::path& path) {
  return !path.empty() && path.is_relative() && !path.native().contains('\0') &&
         !std::ranges::contains(path, fs::path(".."));
}

}  // namespace opgrid
