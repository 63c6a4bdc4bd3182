#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

Expected<ExitStatus> ListToolchains();
Expected<ExitStatus> InstallToolchains(const std::vector<std::string>& toolchains,
                                       const std::stop_token& stop);

}  // namespace opgrid
