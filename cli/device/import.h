#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "cli/output/deliver.h"
#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct ImportOptions {
  std::filesystem::path folder;
  /// Empty is the run that was exported.
  std::string into;
  Endpoint server;
  OutputOptions output;
};

Expected<ExitStatus> ImportResults(const ImportOptions& options, const std::stop_token& stop);

}  // namespace opgrid
