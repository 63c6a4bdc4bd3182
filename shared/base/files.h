#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "shared/base/error.h"

namespace opgrid {

/// Owns a file descriptor.
class File {
 public:
  /// `flags` are those of open(2). The descriptor is never inherited.
  static Expected<File> Open(const std::filesystem::path& path, int flags, int mode = 0666);

  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  Expected<> Write(std::string_view bytes);
  /// `operation` is that of flock(2). False when LOCK_NB is given and another holder is in the way.
  Expected<bool> Lock(int operation);

  int descriptor() const { return descriptor_; }
  const std::filesystem::path& path() const { return path_; }

 private:
  File(int descriptor, std::filesystem::path path)
      : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::filesystem::path path_;
};

/// A new, private folder that is removed with all that it holds.
class ScratchFolder {
 public:
  static Expected<ScratchFolder> CreateIn(const std::filesystem::path& parent);
  /// In $TMPDIR, or else in /tmp.
  static Expected<ScratchFolder> CreateTemporary();

  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

/// Hands over a file in pieces of at most 1 MiB, until `consume` fails.
Expected<> ReadChunks(const std::filesystem::path& path,
                      const std::function<Expected<>(std::string_view)>& consume);
Expected<std::string> ReadFile(const std::filesystem::path& path);
Expected<> WriteFile(const std::filesystem::path& path, std::string_view bytes);

/// Readers see the old file or the new one, never half. It keeps the old file's permissions. A
/// device or pipe is written in place.
Expected<> ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

/// Renames `from` to `to`, and gives it the permissions of the file that it replaces.
Expected<> MoveOver(const std::filesystem::path& from, const std::filesystem::path& to);

Expected<> CreateFolders(const std::filesystem::path& path);

/// Removes as much of a folder as it can, read-only subfolders too.
void RemoveTree(const std::filesystem::path& path);

/// Differs after any write to the file, also one that restores its modification time.
std::string StampOf(const std::filesystem::path& path);

/// Follows links, and copies a folder with all that it holds.
Expected<> CopyTree(const std::filesystem::path& from, const std::filesystem::path& to);

/// True for a relative path that cannot lead out of its folder, links aside.
bool StaysInside(const std::filesystem::path& path);

/// $TMPDIR, or else /tmp. It need not exist.
std::filesystem::path TemporaryFolder();

}  // namespace opgrid
