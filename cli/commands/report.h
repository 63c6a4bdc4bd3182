#pragma once

#include <stop_token>
#include <string>

#include "cli/output/deliver.h"
#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct ReportOptions {
  std::string run;
  Endpoint server;
  bool wait = false;
  OutputOptions output;
};

Expected<ExitStatus> Report(const ReportOptions& options, const std::stop_token& stop);

}  // namespace opgrid
