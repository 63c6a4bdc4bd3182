#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/rpc/endpoint.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

struct WorkerSettings {
  Endpoint server;
  std::string pool;
  /// Installed already.
  std::vector<Toolchain> toolchains;
  /// Offered too, but started only when a job calls for it.
  std::optional<Toolchain> second_opinion;
  size_t jobs = 1;
  std::filesystem::path home;
};

/// Works until stopped. Finished results are then reported, and the other jobs handed back.
Expected<> RunWorker(const WorkerSettings& settings, const std::stop_token& stop);

}  // namespace opgrid
