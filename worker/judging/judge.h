#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>

#include "opgrid/v1/result.pb.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/blobs/blob_store.h"
#include "shared/toolchains/toolchain.h"
#include "worker/judging/board_access.h"
#include "worker/runners/runner.h"

namespace opgrid {

/// What trying a toolchain needs. All of it outlives whoever is given it.
struct JudgeContext {
  const Toolchain& toolchain;
  const BlobStore& blobs;
  std::filesystem::path scratch;
  /// For a toolchain with a board, and null for any other.
  BoardAccess* boards = nullptr;
};

std::unique_ptr<Runner> MakeRunner(const JudgeContext& context);

/// Turns an answer's pass into what its outputs and its nodes on the CPU make of it.
Expected<> JudgeAnswer(const JudgeContext& context, const Task& task, Answer& answer);

/// Tries a trial once, in a folder of its own, and compares the outputs. The trial's blobs must be
/// in the store, and the result's are put there. A fault on our side is the verdict `error`.
v1::Result Judge(const JudgeContext& context, Runner& runner, const v1::Trial& trial,
                 const std::stop_token& stop);

}  // namespace opgrid
