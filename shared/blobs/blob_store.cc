#include "shared/blobs/blob_store.h"

#include <fcntl.h>
#include <unistd.h>

namespace opgrid {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPartialFolder = "partial";

fs::path Locate(const fs::path& folder, std::string_view digest) {
  return folder / digest.substr(0, 2) / digest;
}

}  // namespace

Expected<BlobStore> BlobStore::Open(const fs::path& folder) {
  TRY(CreateFolders(folder / kPartialFolder));
  return BlobStore(fs::absolute(folder));
}

Expected<std::string> BlobStore::Put(std::string_view bytes) const {
  std::string digest = DigestOf(bytes);
  // A power cut can leave a blob short. Writing it again mends that.
  std::error_code missing;
  if (fs::file_size(Locate(folder_, digest), missing) == bytes.size()) return digest;

  BlobWriter writer = TRY(StartWriting());
  TRY(writer.partial_.Write(bytes));
  TRY(writer.MoveIntoPlace(digest));
  return digest;
}

Expected<std::string> BlobStore::PutFile(const fs::path& file) const {
  BlobWriter writer = TRY(StartWriting());
  TRY(ReadChunks(file, [&](std::string_view chunk) { return writer.Append(chunk); }));
  return writer.Commit();
}

Expected<BlobWriter> BlobStore::StartWriting() const {
  const fs::path partial = folder_ / kPartialFolder / RandomHex(16);
  return BlobWriter(folder_, TRY(File::Open(partial, O_WRONLY | O_CREAT | O_EXCL, 0444)));
}

bool BlobStore::Has(std::string_view digest) const {
  return IsDigest(digest) && access(Locate(folder_, digest).c_str(), F_OK) == 0;
}

Expected<fs::path> BlobStore::PathOf(std::string_view digest) const {
  if (!IsDigest(digest)) return Invalid("'{:.80}' is not a SHA-256 digest", digest);
  if (!Has(digest)) return NotFound("blob {} is missing", digest);
  return Locate(folder_, digest);
}

Expected<std::string> BlobStore::Read(std::string_view digest) const {
  return PathOf(digest).and_then(ReadFile);
}

Expected<> BlobStore::CopyTo(std::string_view digest, const fs::path& destination) const {
  const fs::path source = TRY(PathOf(digest));
  TRY(CreateFolders(destination.parent_path()));
  std::error_code error;
  fs::copy_file(source, destination, fs::copy_options::overwrite_existing, error);
  if (!error) fs::permissions(destination, fs::perms::owner_write, fs::perm_options::add, error);
  if (error) return Failed("cannot write {}: {}", destination.native(), error.message());
  return {};
}

BlobWriter::~BlobWriter() {
  if (partial_.descriptor() >= 0) unlink(partial_.path().c_str());
}

Expected<> BlobWriter::Append(std::string_view bytes) {
  hasher_.Add(bytes);
  return partial_.Write(bytes);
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
