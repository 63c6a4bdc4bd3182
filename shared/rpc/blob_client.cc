#include "shared/rpc/blob_client.h"

#include <ranges>

#include "opgrid/v1/blob_service.grpc.pb.h"
#include "shared/rpc/call.h"
#include "shared/rpc/chunks.h"

namespace opgrid {
namespace {

using Stub = v1::BlobService::Stub;

constexpr std::chrono::hours kTransferTimeout{6};

/// A failure on this side, such as a full disk, explains a broken stream better than its status.
Expected<> FinishStream(auto& stream, grpc::ClientContext& context, const Expected<>& local,
                        const Connection& connection) {
  const bool failed_here = !local && local.error().kind != Error::Kind::kUnavailable;
  if (failed_here) context.TryCancel();
  const grpc::Status status = stream.Finish();
  return failed_here || status.ok() ? local : FromStatus(status, connection);
}

}  // namespace

Expected<> UploadBlobs(const Connection& connection,
                       const std::map<std::string, std::filesystem::path>& files_by_digest,
                       const std::stop_token& stop) {
  if (files_by_digest.empty()) return {};
  Stub stub(connection.channel);
  v1::FindMissingRequest query;
  for (const std::string& digest : std::views::keys(files_by_digest)) query.add_digests(digest);
  const auto missing = TRY(Call(connection, stub, &Stub::FindMissing, query, kCallTimeout, stop));
  if (missing.digests().empty()) return {};

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTransferTimeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  v1::UploadResponse response;
  const auto stream = stub.Upload(&context, &response);
  const auto send = [&](v1::Chunk chunk) {
    v1::UploadRequest request;
    *request.mutable_chunk() = std::move(chunk);
    return stream->Write(request);
  };
  const Digests wanted(missing.digests().begin(), missing.digests().end());
  Expected<> sent;
  for (const auto& [digest, file] : files_by_digest) {
    if (sent && wanted.contains(digest)) sent = SendChunks(file, digest, send);
  }
  stream->WritesDone();
  return FinishStream(*stream, context, sent, connection);
}

Expected<> DownloadBlobs(const Connection& connection, const Digests& digests,
                         const BlobStore& blobs, const std::stop_token& stop) {
  v1::DownloadRequest request;
  for (const std::string& digest : digests) {
    if (!blobs.Has(digest)) request.add_digests(digest);
  }
  if (request.digests().empty()) return {};

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTransferTimeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  Stub stub(connection.channel);
  const auto stream = stub.Download(&context, request);
  ChunkReceiver receiver(blobs);
  Expected<> received;
  for (v1::DownloadResponse response; received && stream->Read(&response);) {
    received = receiver.Receive(response.chunk());
  }
  return FinishStream(*stream, context, received, connection);
}

}  // namespace opgrid
