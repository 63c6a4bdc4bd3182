#pragma once

#include <filesystem>
#include <stop_token>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct WorkersOptions {
  Endpoint server;
  /// "-" is standard output, in place of the tables.
  std::filesystem::path json;
};

Expected<ExitStatus> Workers(const WorkersOptions& options, const std::stop_token& stop);

}  // namespace opgrid
