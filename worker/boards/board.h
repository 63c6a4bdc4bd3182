#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "worker/boards/board_reply.h"

namespace opgrid {

/// A payload that is ready to go.
struct Payload {
  std::filesystem::path folder;
  std::string digest;
  std::chrono::milliseconds timeout;
};

/// What can be done to one device. An error of kind kUnavailable means that it gave no answer. One
/// thread uses it at a time.
class Board {
 public:
  virtual ~Board() = default;

  /// Keeps this machine's other workers off it. Nothing else may be called until this succeeds.
  virtual Expected<> Claim() = 0;

  /// Runs the health command, or without one sees whether the board answers.
  virtual Expected<> CheckHealth(const std::stop_token& stop) = 0;

  /// Replaces whatever earlier payloads have left on the board with this one.
  virtual Expected<> Load(const Payload& payload, const std::stop_token& stop) = 0;
  /// Runs what was loaded, and brings its result into `folder`, which must not exist.
  virtual Expected<BoardReply> Run(const Payload& payload, const std::filesystem::path& folder,
                                   const std::stop_token& stop) = 0;

  /// Runs the reset command, which need not wait for the board to come back.
  virtual Expected<> Reset(const std::stop_token& stop) = 0;
};

}  // namespace opgrid
