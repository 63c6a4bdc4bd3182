#pragma once

#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct LogOptions {
  std::string run;
  /// As FindCases takes it.
  std::string subject;
  /// Empty is every toolchain of the run.
  std::string toolchain;
  Endpoint server;
};

Expected<ExitStatus> Log(const LogOptions& options, const std::stop_token& stop);

}  // namespace opgrid
