#pragma once

#include <stop_token>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"
#include "shared/flags/retention_flags.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

struct GcOptions {
  Endpoint server;
  bool dry_run = false;
  /// What is empty is left to the coordinator.
  RetentionFlags retention;
};

Expected<ExitStatus> Gc(const GcOptions& options, const std::stop_token& stop);

}  // namespace opgrid
