#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include "opgrid/v1/graph_job.pb.h"
#include "shared/base/error.h"
#include "shared/base/fair_semaphore.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// The files in the folder that `opgrid-graph COMMAND BLOBS` runs in.
inline constexpr std::string_view kJobFile = "job";
inline constexpr std::string_view kOutcomeFile = "outcome";
/// Holds the id that the reference is running, and zero bytes at other times.
inline constexpr std::string_view kRunningFile = "running";

/// What the reference was running when the child in `folder` ended. Empty if nothing.
Expected<std::string> ReadRunningId(const std::filesystem::path& folder);

/// The child's exit status when a disk is full.
inline constexpr int kNoRoomStatus = 28;

struct Command;
struct Exit;

/// What a child has worked out is good only for the same program.
std::string DigestOfGraphProgram();

/// The places for children in this process. Runs take turns at them, to shard and to derive.
FairSemaphore& GraphChildren();

/// What one child may take.
uint64_t HalfOfMemory();
/// Completes "the reference …" and "sharding …".
std::string DescribeEnd(const Exit& exit);

/// Runs a child, and again if something outside ends it. Only an end that the job may be to blame
/// for comes back as an Exit; a stop request or a full disk is an error.
Expected<Exit> RunGraphChild(const Command& command, std::chrono::milliseconds timeout,
                             const std::stop_token& stop, std::string& last_line);

/// Shards one model in a child process, and starts again each time the reference ends that child,
/// which is noted in the job. A model that exhausts the limits comes back as unusable.
Expected<v1::ShardOutcome> ShardInChild(v1::ShardJob& job, const BlobStore& blobs,
                                        const std::stop_token& stop);

}  // namespace opgrid
