#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct WebCommandOptions {
  std::string listen = "127.0.0.1:7480";
  /// The coordinator's flags of the same names, with their values. Empty values are left out.
  std::map<std::string, std::string> passed_on;
  bool insecure = false;
};

/// Serves the local farm's pages until stopped.
Expected<ExitStatus> Web(const WebCommandOptions& options, const std::stop_token& stop);

}  // namespace opgrid
