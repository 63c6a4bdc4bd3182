#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/rpc/endpoint.h"
#include "shared/toolchains/toolchain.h"
#include "worker/judging/board_access.h"

namespace opgrid {

struct WorkerSettings {
  Endpoint server;
  std::string pool;
  /// Installed already.
  std::vector<Toolchain> toolchains;
  /// Offered too, but started only when a job calls for it.
  std::optional<Toolchain> second_opinion;
  /// For the toolchains with a board. The lab calls its argument when it has news of a board.
  std::function<std::unique_ptr<BoardAccess>(std::function<void()>)> open_boards;
  size_t jobs = 1;
  /// A toolchain that has passed its control on this machine, and is unchanged, is then started
  /// only when a job calls for it.
  bool expects_cached_results = false;
  /// There will be work for more than one slot at once.
  bool expects_cases = false;
  std::filesystem::path home;
  uint64_t cache_bytes = uint64_t{20} << 30;
  /// How long the running jobs may take after a stop request.
  std::chrono::milliseconds drain{0};
};

/// Works until stopped, then finishes the running jobs and hands back the rest. `hurry` hands back
/// the running ones too. Fails if the coordinator will not have this worker.
Expected<> RunWorker(const WorkerSettings& settings, const std::stop_token& stop,
                     const std::stop_token& hurry = {});

}  // namespace opgrid
