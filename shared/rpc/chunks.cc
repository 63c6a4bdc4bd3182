#include "shared/rpc/chunks.h"

#include <utility>

namespace opgrid {

Expected<> SendChunks(const BlobReader& read, const std::string& digest,
                      const std::function<bool(v1::Chunk)>& send) {
  // Each chunk is held back until the next is read, so that the last can carry the digest.
  v1::Chunk held;
  const auto send_held = [&]() -> Expected<> {
    if (!send(std::exchange(held, {}))) return Unavailable("the transfer broke off");
    return {};
  };
  TRY(read([&](std::string_view data) -> Expected<> {
    if (!held.data().empty()) TRY(send_held());
    held.set_data(data);
    return {};
  }));
  held.set_digest(digest);
  return send_held();
}

Expected<> ChunkReceiver::Receive(const v1::Chunk& chunk) {
  if (!writer_) writer_.emplace(TRY(blobs_.StartWriting()));
  TRY(writer_->Append(chunk.data()));
  if (chunk.digest().empty()) return {};
  TRY(writer_->Commit(chunk.digest()));
  writer_.reset();
  return {};
}

}  // namespace opgrid
