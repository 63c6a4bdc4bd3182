#include "shared/rpc/blob_client.h"

#include <ranges>

#include "opgrid/v1/blob_service.grpc.pb.h"
#include "shared/rpc/call.h"
#include "shared/rpc/chunks.h"
#include "shared/rpc/persist.h"

namespace opgrid {
namespace {

using Stub = v1::BlobService::Stub;
using Files = std::map<std::string, std::filesystem::path>;

constexpr std::chrono::hours kTransferTimeout{6};
// The coordinator reads all that it has of them.
constexpr std::chrono::minutes kFindTimeout{10};
constexpr int kMostBrokenUploads = 20;

/// A failure on this side, such as a full disk, explains a broken stream better than its status.
Expected<> FinishStream(auto& stream, grpc::ClientContext& context, const Expected<>& local,
                        const Connection& connection) {
  const bool failed_here = !local && local.error().kind != Error::Kind::kUnavailable;
  if (failed_here) context.TryCancel();
  const grpc::Status status = stream.Finish();
  return failed_here || status.ok() ? local : FromStatus(status, connection);
}

Expected<Digests> FindMissing(const Connection& connection, const Files& files,
                              const std::stop_token& stop) {
  if (files.empty()) return {};
  v1::FindMissingRequest query;
  for (const std::string& digest : std::views::keys(files)) query.add_digests(digest);
  const auto missing = TRY(
      Call(connection, Stub(connection.channel), &Stub::FindMissing, query, kFindTimeout, stop));
  return Digests(missing.digests().begin(), missing.digests().end());
}

Expected<> SendFiles(const Connection& connection, const Files& files, const Digests& wanted,
                     const std::stop_token& stop) {
  if (wanted.empty()) return {};
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTransferTimeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  Stub stub(connection.channel);
  v1::UploadResponse response;
  const auto stream = stub.Upload(&context, &response);
  const auto send = [&](v1::Chunk chunk) {
    v1::UploadRequest request;
    *request.mutable_chunk() = std::move(chunk);
    return stream->Write(request);
  };
  Expected<> sent;
  for (const auto& [digest, file] : files) {
    const auto read = std::bind_front(ReadChunks, std::cref(file));
    if (sent && wanted.contains(digest)) sent = SendChunks(read, digest, send);
  }
  stream->WritesDone();
  Expected<> finished = FinishStream(*stream, context, sent, connection);
  if (finished || finished.error().kind != Error::Kind::kInvalid) return finished;
  for (const auto& [digest, file] : files) {
    if (!finished.error().message.contains("sent as blob " + digest)) continue;
    return Invalid("{} changed while it was being sent; submit again", file.native());
  }
  return finished;
}

Expected<> ReceiveChunks(const Connection& connection, const v1::DownloadRequest& request,
                         const std::stop_token& stop,
                         const std::function<Expected<>(const v1::Chunk&)>& receive) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kTransferTimeout);
  const std::stop_callback cancel(stop, [&context] { context.TryCancel(); });
  Stub stub(connection.channel);
  const auto stream = stub.Download(&context, request);
  Expected<> received;
  for (v1::DownloadResponse response; received && stream->Read(&response);) {
    received = receive(response.chunk());
  }
  return FinishStream(*stream, context, received, connection);
}

}  // namespace

Expected<bool> UploadBlobs(const Connection& connection, const Files& files_by_digest,
                           const std::stop_token& stop) {
  // An upload can take longer than any outage is waited for, so each break gets a wait of its own.
  for (int breaks = 0;; ++breaks) {
    const Digests missing = TRY(
        Persist(connection, stop, [&] { return FindMissing(connection, files_by_digest, stop); }));
    Expected<> sent = SendFiles(connection, files_by_digest, missing, stop);
    if (sent || sent.error().kind != Error::Kind::kUnavailable || breaks == kMostBrokenUploads) {
      return sent.transform([&] { return breaks > 0 || !missing.empty(); });
    }
  }
}

Expected<> TryUploadBlobs(const Connection& connection, const Files& files_by_digest,
                          const std::stop_token& stop) {
  const Digests missing = TRY(FindMissing(connection, files_by_digest, stop));
  return SendFiles(connection, files_by_digest, missing, stop);
}

Expected<> DownloadBlobs(const Connection& connection, const Digests& digests,
                         const BlobStore& blobs, const std::stop_token& stop) {
  return Persist(connection, stop,
                 [&] { return TryDownloadBlobs(connection, digests, blobs, stop); });
}

Expected<> DownloadThoseThatExist(const Connection& connection, const Digests& digests,
                                  const BlobStore& blobs, const std::stop_token& stop) {
  const auto download = [&](const Digests& wanted) -> Expected<> {
    Expected<> downloaded = DownloadBlobs(connection, wanted, blobs, stop);
    if (!downloaded && downloaded.error().kind == Error::Kind::kNotFound) return {};
    return downloaded;
  };
  TRY(download(digests));
  // A blob that is gone ends a download, and must not take the others with it.
  for (const std::string& digest : digests) TRY(download({digest}));
  return {};
}

Expected<> TryDownloadBlobs(const Connection& connection, const Digests& digests,
                            const BlobStore& blobs, const std::stop_token& stop) {
  v1::DownloadRequest request;
  for (const std::string& digest : digests) {
    if (!blobs.Touch(digest)) request.add_digests(digest);
  }
  if (request.digests().empty()) return {};
  ChunkReceiver receiver(blobs);
  return ReceiveChunks(connection, request, stop,
                       [&](const v1::Chunk& chunk) { return receiver.Receive(chunk); });
}

Expected<std::string> DownloadBytes(const Connection& connection, const std::string& digest,
                                    const std::stop_token& stop) {
  v1::DownloadRequest request;
  request.add_digests(digest);
  std::string bytes;
  TRY(Persist(connection, stop, [&] {
    bytes.clear();
    return ReceiveChunks(connection, request, stop, [&](const v1::Chunk& chunk) {
      bytes += chunk.data();
      return Expected<>();
    });
  }));
  if (DigestOf(bytes) != digest) return Failed("blob {} was damaged on its way", digest);
  return bytes;
}

}  // namespace opgrid
