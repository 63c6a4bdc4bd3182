#pragma once

#include <functional>
#include <optional>
#include <string>

#include "opgrid/v1/blob_service.pb.h"
#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Hands a blob's bytes to its argument, piece by piece.
using BlobReader = std::function<Expected<>(const BlobStore::ChunkHandler&)>;

/// `send` returns false when its stream has broken.
Expected<> SendChunks(const BlobReader& read, const std::string& digest,
                      const std::function<bool(v1::Chunk)>& send);

/// Joins chunks into blobs. A blob whose last chunk never comes leaves nothing behind.
class ChunkReceiver {
 public:
  explicit ChunkReceiver(const BlobStore& blobs) : blobs_(blobs) {}

  Expected<> Receive(const v1::Chunk& chunk);
  bool IsInsideBlob() const { return writer_.has_value(); }

 private:
  const BlobStore& blobs_;
  std::optional<BlobWriter> writer_;
};

}  // namespace opgrid
