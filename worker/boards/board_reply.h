#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "opgrid/v1/export.pb.h"
#include "shared/base/error.h"
#include "worker/judging/judge.h"
#include "worker/runners/runner.h"

namespace opgrid {

/// What scripts/attempt.sh sent back from a device.
struct BoardReply {
  /// Holds the outputs and the log.
  std::filesystem::path folder;
  std::string device;
  /// New each time that the device starts. Empty if it does not say.
  std::string boot;
  std::string software;
  /// The exit status, "timeout" or "down".
  std::string status;
  /// By the name of each output file: its type and shape as the device wrote them, or nothing.
  std::map<std::string, std::string> outputs;
};

/// Fails unless the folder holds a whole and undamaged answer to the payload of that digest.
Expected<BoardReply> ReadBoardReply(const std::filesystem::path& folder, std::string_view payload);

/// The judged answer to a task that the host compiled and a device ran. An error means that the
/// device, or the recipe, never gave the case a chance.
Expected<Answer> AnswerOfBoard(const JudgeContext& context, const Task& task,
                               const v1::Compilation& compilation, const BoardReply& reply);

/// Fails unless the reply shows that the device gets the control right.
Expected<> CheckControlReply(const JudgeContext& context, const BoardReply& reply);

}  // namespace opgrid
