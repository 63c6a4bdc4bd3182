#pragma once

#include <filesystem>
#include <map>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/blobs/blob_store.h"
#include "shared/results/blob_references.h"
#include "shared/rpc/connection.h"

namespace opgrid {

// Each rides out an outage as Persist does, unless its name begins with Try.

/// Sends the files that the coordinator lacks, and returns whether there were any.
Expected<bool> UploadBlobs(const Connection& connection,
                           const std::map<std::string, std::filesystem::path>& files_by_digest,
                           const std::stop_token& stop);
Expected<> TryUploadBlobs(const Connection& connection,
                          const std::map<std::string, std::filesystem::path>& files_by_digest,
                          const std::stop_token& stop);

/// Fetches the blobs that `blobs` lacks.
Expected<> DownloadBlobs(const Connection& connection, const Digests& digests,
                         const BlobStore& blobs, const std::stop_token& stop);
Expected<> TryDownloadBlobs(const Connection& connection, const Digests& digests,
                            const BlobStore& blobs, const std::stop_token& stop);

/// Fetches one blob into memory.
Expected<std::string> DownloadBytes(const Connection& connection, const std::string& digest,
                                    const std::stop_token& stop);

/// As DownloadBlobs, but a blob that the coordinator has lost is no error.
Expected<> DownloadThoseThatExist(const Connection& connection, const Digests& digests,
                                  const BlobStore& blobs, const std::stop_token& stop);

}  // namespace opgrid
