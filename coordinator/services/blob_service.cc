#include "coordinator/services/services.h"
#include "opgrid/v1/blob_service.grpc.pb.h"
#include "shared/rpc/call.h"
#include "shared/rpc/chunks.h"

namespace opgrid {
namespace {

class BlobService final : public v1::BlobService::Service {
 public:
  explicit BlobService(const BlobStore& blobs) : blobs_(blobs) {}

  grpc::Status FindMissing(grpc::ServerContext* /*context*/, const v1::FindMissingRequest* request,
                           v1::FindMissingResponse* response) override {
    for (const std::string& digest : request->digests()) {
      if (!blobs_.Has(digest)) response->add_digests(digest);
    }
    return grpc::Status::OK;
  }

  grpc::Status Upload(grpc::ServerContext* /*context*/,
                      grpc::ServerReader<v1::UploadRequest>* stream,
                      v1::UploadResponse* /*response*/) override {
    return ToStatus(Receive(*stream));
  }

  grpc::Status Download(grpc::ServerContext* /*context*/, const v1::DownloadRequest* request,
                        grpc::ServerWriter<v1::DownloadResponse>* stream) override {
    return ToStatus(Send(*request, *stream));
  }

 private:
  Expected<> Receive(grpc::ServerReader<v1::UploadRequest>& stream) const {
    ChunkReceiver receiver(blobs_);
    for (v1::UploadRequest request; stream.Read(&request);) TRY(receiver.Receive(request.chunk()));
    if (receiver.IsInsideBlob()) return Invalid("the upload ended before a blob's last chunk");
    return {};
  }

  Expected<> Send(const v1::DownloadRequest& request,
                  grpc::ServerWriter<v1::DownloadResponse>& stream) const {
    for (const std::string& digest : request.digests()) {
      TRY(SendChunks(TRY(blobs_.PathOf(digest)), digest, [&](v1::Chunk chunk) {
        v1::DownloadResponse response;
        *response.mutable_chunk() = std::move(chunk);
        return stream.Write(response);
      }));
    }
    return {};
  }

  const BlobStore& blobs_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeBlobService(const BlobStore& blobs) {
  return std::make_unique<BlobService>(blobs);
}

}  // namespace opgrid
