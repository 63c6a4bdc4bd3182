#include "coordinator/services/services.h"
#include "opgrid/v1/blob_service.grpc.pb.h"
#include "shared/base/units.h"
#include "shared/rpc/call.h"
#include "shared/rpc/chunks.h"

namespace opgrid {
namespace {

class BlobService final : public v1::BlobService::Service {
 public:
  explicit BlobService(Farm& farm) : farm_(farm) {}

  grpc::Status FindMissing(grpc::ServerContext* /*context*/, const v1::FindMissingRequest* request,
                           v1::FindMissingResponse* response) override {
    return Answer(*request, [&] {
      for (const std::string& digest : request->digests()) {
        // A damaged blob is missing too, so that the caller's copy mends it.
        if (!farm_.blobs.Touch(digest) || !farm_.blobs.PathOf(digest))
          response->add_digests(digest);
      }
      return Expected<>();
    });
  }

  grpc::Status Upload(grpc::ServerContext* /*context*/,
                      grpc::ServerReader<v1::UploadRequest>* stream,
                      v1::UploadResponse* /*response*/) override {
    return ToStatus(farm_.NoteIfFull(Receive(*stream)));
  }

  grpc::Status Download(grpc::ServerContext* /*context*/, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* stream) override {
    return Answer(*request, [&] { return Send(*request, *stream); });
  }

 private:
  Expected<> Receive(grpc::ServerReader<v1::UploadRequest>& stream) const {
    ChunkReceiver receiver(farm_.blobs);
    uint64_t bytes = 0;
    for (v1::UploadRequest request; stream.Read(&request);) {
      TRY(CheckRequest(request));
      bytes = (receiver.IsInsideBlob() ? bytes : 0) + request.chunk().data().size();
      if (bytes > farm_.settings.max_blob_bytes) {
        return Invalid("a file is past the coordinator's limit of {} (its --max-blob-size)",
                       FormatSize(farm_.settings.max_blob_bytes));
      }
      TRY(receiver.Receive(request.chunk()));
    }
    if (receiver.IsInsideBlob()) return Invalid("the upload ended before a blob's last chunk");
    return {};
  }

  Expected<> Send(const v1::DownloadRequest& request,
                  grpc::ServerWriter<v1::DownloadResponse>& stream) const {
    for (const std::string& digest : request.digests()) {
      const auto read = [&](const auto& consume) { return farm_.blobs.Stream(digest, consume); };
      TRY(SendChunks(read, digest, [&](v1::Chunk chunk) {
        v1::DownloadResponse response;
        *response.mutable_chunk() = std::move(chunk);
        return stream.Write(response);
      }));
    }
    return {};
  }

  Farm& farm_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeBlobService(Farm& farm) {
  return std::make_unique<BlobService>(farm);
}

}  // namespace opgrid
