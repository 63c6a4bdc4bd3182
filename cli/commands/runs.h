#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct RunsOptions {
  Endpoint server;
  uint32_t limit = 20;
  std::filesystem::path json;
};

struct CancelOptions {
  std::string run;
  Endpoint server;
};

Expected<ExitStatus> Runs(const RunsOptions& options, const std::stop_token& stop);
Expected<ExitStatus> Cancel(const CancelOptions& options, const std::stop_token& stop);

}  // namespace opgrid
