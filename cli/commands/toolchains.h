#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct InstallOptions {
  std::vector<std::string> toolchains;
  bool force = false;
};

Expected<ExitStatus> ListToolchains();
Expected<ExitStatus> InstallToolchains(const InstallOptions& options, const std::stop_token& stop);

}  // namespace opgrid
