#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "shared/base/error.h"
#include "shared/base/fair_semaphore.h"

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

/// `opgrid-graph shard` does the job in its folder once for each line of input, and then says this.
inline constexpr std::string_view kJobDone = "opgrid-graph has done its job";

struct Exit;

/// What a child has worked out is good only for the same program.
std::string DigestOfGraphProgram();

/// The places for children in this process. Runs take turns at them, to shard and to derive.
FairSemaphore& GraphChildren();

/// What one child may take.
uint64_t HalfOfMemory();
/// Completes "the reference …" and "sharding …".
std::string DescribeEnd(const Exit& exit);

/// Has a child in `folder` do its job, and again if something outside ends it. `attempt` keeps
/// `last_line` up to date. Only an end that the job may be to blame for comes back as an Exit; a
/// stop request or a full disk is an error.
Expected<Exit> RunUndisturbed(const std::function<Expected<Exit>()>& attempt,
                              const std::filesystem::path& folder, const std::string& last_line,
                              const std::stop_token& stop);

}  // namespace opgrid
