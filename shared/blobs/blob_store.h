#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "shared/base/digest.h"
#include "shared/base/error.h"
#include "shared/base/files.h"

namespace opgrid {

class BlobWriter;

/// Where blobs are written until they are whole.
inline std::filesystem::path PartialFolder(const std::filesystem::path& blob_folder) {
  return blob_folder / "partial";
}

/// Whether a message tells of a missing or damaged blob. It may have come through another process.
bool NamesLostBlob(std::string_view message);

/// A folder of read-only files, each named by its digest. A blob appears whole or not at all, so
/// any number of threads and processes may share the folder.
///
/// Every way to a blob's bytes verifies them. A damaged blob is removed and reported as kNotFound,
/// so whoever has the bytes puts it back.
class BlobStore {
 public:
  using ChunkHandler = std::function<Expected<>(std::string_view)>;

  static Expected<BlobStore> Open(const std::filesystem::path& folder);

  /// Each returns the digest.
  Expected<std::string> Put(std::string_view bytes) const;
  Expected<std::string> PutFile(const std::filesystem::path& file) const;
  Expected<std::string> PutMessage(const auto& message) const {
    return Put(message.SerializeAsString());
  }
  Expected<BlobWriter> StartWriting() const;

  /// Returns once those of the blobs that are here would survive a power cut.
  Expected<> Sync(const std::set<std::string>& digests) const;
  /// The same for all that the folder holds, which is cheaper for thousands of blobs.
  Expected<> SyncAll() const;

  /// Fails if the disk is all but full.
  Expected<> CheckRoom() const;

  // These three do not read the blob.
  bool Has(std::string_view digest) const;
  /// As Has, and records the use in the blob's modification time.
  bool Touch(std::string_view digest) const;
  Expected<uint64_t> SizeOf(std::string_view digest) const;

  /// Fails for a blob that is not here, and for text that is no digest.
  Expected<std::filesystem::path> PathOf(std::string_view digest) const;
  Expected<std::string> Read(std::string_view digest) const;
  /// Damage shows only at the end, when `consume` has seen every piece.
  Expected<> Stream(std::string_view digest, const ChunkHandler& consume) const;
  /// Makes a writable copy, and the folders that lead to it.
  Expected<> CopyTo(std::string_view digest, const std::filesystem::path& destination) const;

  template <typename Message>
  Expected<Message> ReadMessage(std::string_view digest) const {
    Message message;
    if (!message.ParseFromString(TRY(Read(digest)))) return Failed("blob {} is malformed", digest);
    return message;
  }

  const std::filesystem::path& folder() const { return folder_; }

 private:
  explicit BlobStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  Expected<std::filesystem::path> Find(std::string_view digest) const;

  std::filesystem::path folder_;
};

/// Takes a blob in pieces. Nothing is left behind unless it is committed.
class BlobWriter {
 public:
  BlobWriter(BlobWriter&&) = default;
  BlobWriter& operator=(BlobWriter&&) = delete;
  ~BlobWriter();

  Expected<> Append(std::string_view bytes);
  /// Returns the digest. Fails if `announced` is given and differs from it.
  Expected<std::string> Commit(std::string_view announced = {});

 private:
  friend class BlobStore;
  BlobWriter(std::filesystem::path folder, File partial)
      : folder_(std::move(folder)), partial_(std::move(partial)) {}

  Expected<> MoveIntoPlace(std::string_view digest);

  std::filesystem::path folder_;
  File partial_;
  Hasher hasher_;
};

}  // namespace opgrid
