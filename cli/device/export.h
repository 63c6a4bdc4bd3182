#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"
#include "shared/toolchains/preparation.h"

namespace opgrid {

struct ExportOptions {
  std::string run;
  Endpoint server;
  /// Exactly one.
  ToolchainFlags toolchains;
  std::filesystem::path folder;
  size_t jobs = 1;
};

Expected<ExitStatus> ExportRun(const ExportOptions& options, const std::stop_token& stop);

}  // namespace opgrid
