#pragma once

#include <functional>
#include <map>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/toolchains/boards_file.h"
#include "worker/boards/board.h"

namespace opgrid {

/// What a healthy board says of itself.
struct HealthReport {
  std::string boot;
  /// By toolchain.
  std::map<std::string, std::string> software;
};

/// The health command, then each toolchain's control.
using Checkup = std::function<Expected<HealthReport>()>;

struct Recovery {
  /// An error if it stayed sick.
  Expected<HealthReport> health;
  /// False if only its link was lost: it never answered wrongly, and has been up all along.
  bool went_down = true;
};

/// Brings back a board that failed a checkup with `symptom`, and was last seen with `boot`.
Recovery Recover(const BoardSettings& settings, Board& board, const Checkup& checkup,
                 const Error& symptom, const std::string& boot, const std::stop_token& stop);

/// Whether the board was there to answer, and is sick.
inline bool IsSickness(const Error& error) { return error.kind != Error::Kind::kUnavailable; }

}  // namespace opgrid
