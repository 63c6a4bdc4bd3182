#include "shared/blobs/blob_store.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace opgrid {
namespace {

namespace fs = std::filesystem;

// Each costs a trip to the disk.
constexpr size_t kMostSyncedSingly = 32;
constexpr uintmax_t kLeastRoom = 256 << 10;

fs::path Locate(const fs::path& folder, std::string_view digest) {
  return folder / digest.substr(0, 2) / digest;
}

bool Holds(const fs::path& file, std::string_view bytes) {
  const Expected<> alike = ReadChunks(file, [&](std::string_view chunk) -> Expected<> {
    if (!bytes.starts_with(chunk)) return Failed("it differs");
    bytes.remove_prefix(chunk.size());
    return {};
  });
  return alike && bytes.empty();
}

std::unexpected<Error> Discard(const fs::path& blob) {
  unlink(blob.c_str());
  return NotFound("blob {} was damaged on disk, and has been removed", blob.filename().native());
}

/// A partial file's random name would make one shortage look like many.
template <typename T>
Expected<T> BlameFolder(const fs::path& folder, Expected<T> outcome) {
  if (outcome || outcome.error().kind != Error::Kind::kFull) return outcome;
  const std::string& message = outcome.error().message;
  return Full("cannot write to {}{}", folder.native(), message.substr(message.rfind(':')));
}

Expected<> Flush(const fs::path& path, int (*flush)(int)) {
  const File file = TRY(File::Open(path, O_RDONLY));
  if (flush(file.descriptor()) != 0) return SystemError("write", path.native());
  return {};
}

}  // namespace

bool NamesLostBlob(std::string_view message) {
  static const RE2 lost("blob [0-9a-f]{64} (is missing|was damaged on disk)");
  return RE2::PartialMatch(message, lost);
}

Expected<BlobStore> BlobStore::Open(const fs::path& folder) {
  TRY(CreateFolders(PartialFolder(folder)));
  return BlobStore(fs::absolute(folder));
}

Expected<std::string> BlobStore::Put(std::string_view bytes) const {
  std::string digest = DigestOf(bytes);
  if (Touch(digest) && Holds(Locate(folder_, digest), bytes)) return digest;

  BlobWriter writer = TRY(StartWriting());
  TRY(BlameFolder(folder_, writer.partial_.Write(bytes)));
  TRY(writer.MoveIntoPlace(digest));
  return digest;
}

Expected<std::string> BlobStore::PutFile(const fs::path& file) const {
  BlobWriter writer = TRY(StartWriting());
  TRY(ReadChunks(file, [&](std::string_view chunk) { return writer.Append(chunk); }));
  return writer.Commit();
}

Expected<BlobWriter> BlobStore::StartWriting() const {
  // Whoever clears out empty folders may have taken it.
  TRY(BlameFolder(folder_, CreateFolders(PartialFolder(folder_))));
  const fs::path partial = PartialFolder(folder_) / RandomHex(16);
  return BlobWriter(
      folder_, TRY(BlameFolder(folder_, File::Open(partial, O_WRONLY | O_CREAT | O_EXCL, 0444))));
}

Expected<> BlobStore::Sync(const std::set<std::string>& digests) const {
  if (digests.size() > kMostSyncedSingly) return SyncAll();
  std::set<fs::path> folders;
  for (const std::string& digest : digests) {
    if (!Has(digest)) continue;
    const fs::path path = Locate(folder_, digest);
    TRY(Flush(path, fsync));
    folders.insert({path.parent_path(), folder_});
  }
  for (const fs::path& folder : folders) TRY(Flush(folder, fsync));
  return {};
}

Expected<> BlobStore::SyncAll() const { return Flush(folder_, syncfs); }

Expected<> BlobStore::CheckRoom() const {
  std::error_code unknown;
  if (fs::space(folder_, unknown).available >= kLeastRoom) return {};
  errno = ENOSPC;
  return SystemError("write to", folder_.native());
}

bool BlobStore::Has(std::string_view digest) const {
  return IsDigest(digest) && access(Locate(folder_, digest).c_str(), F_OK) == 0;
}

bool BlobStore::Touch(std::string_view digest) const {
  // Another user's blob cannot be touched, but is there all the same.
  return IsDigest(digest) &&
         (utimensat(AT_FDCWD, Locate(folder_, digest).c_str(), nullptr, 0) == 0 || Has(digest));
}

Expected<uint64_t> BlobStore::SizeOf(std::string_view digest) const {
  const fs::path path = TRY(Find(digest));
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return SystemError("read", path.native());
  return status.st_size;
}

Expected<fs::path> BlobStore::Find(std::string_view digest) const {
  if (!IsDigest(digest)) return Invalid("'{:.80}' is not a SHA-256 digest", digest);
  fs::path path = Locate(folder_, digest);
  if (access(path.c_str(), F_OK) != 0) return NotFound("blob {} is missing", digest);
  return path;
}

Expected<fs::path> BlobStore::PathOf(std::string_view digest) const {
  TRY(Stream(digest, [](std::string_view /*chunk*/) { return Expected<>(); }));
  return Locate(folder_, digest);
}

Expected<std::string> BlobStore::Read(std::string_view digest) const {
  const fs::path path = TRY(Find(digest));
  std::string bytes = TRY(ReadFile(path));
  if (DigestOf(bytes) != digest) return Discard(path);
  return bytes;
}

Expected<> BlobStore::Stream(std::string_view digest, const ChunkHandler& consume) const {
  const fs::path path = TRY(Find(digest));
  Hasher hasher;
  TRY(ReadChunks(path, [&](std::string_view chunk) {
    hasher.Add(chunk);
    return consume(chunk);
  }));
  if (hasher.Finish() != digest) return Discard(path);
  return {};
}

Expected<> BlobStore::CopyTo(std::string_view digest, const fs::path& destination) const {
  TRY(Find(digest));
  TRY(CreateFolders(destination.parent_path()));
  File copy = TRY(File::Open(destination, O_WRONLY | O_CREAT | O_TRUNC));
  Expected<> copied = Stream(digest, [&](std::string_view chunk) { return copy.Write(chunk); });
  if (!copied) unlink(destination.c_str());
  return copied;
}

BlobWriter::~BlobWriter() {
  if (partial_.descriptor() >= 0) unlink(partial_.path().c_str());
}

Expected<> BlobWriter::Append(std::string_view bytes) {
  hasher_.Add(bytes);
  return BlameFolder(folder_, partial_.Write(bytes));
}

Expected<std::string> BlobWriter::Commit(std::string_view announced) {
  std::string digest = hasher_.Finish();
  if (!announced.empty() && digest != announced) {
    return Invalid("the bytes sent as blob {:.64} have the digest {}", announced, digest);
  }
  TRY(MoveIntoPlace(digest));
  return digest;
}

Expected<> BlobWriter::MoveIntoPlace(std::string_view digest) {
  const fs::path path = Locate(folder_, digest);
  TRY(CreateFolders(path.parent_path()));
  if (rename(partial_.path().c_str(), path.c_str()) != 0)
    return SystemError("write", path.native());
  return {};
}

}  // namespace opgrid
