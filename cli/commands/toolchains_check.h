#pragma once

#include <stop_token>

#include "cli/commands/submit.h"

namespace opgrid {

/// Submits controls in place of `options.models`, to the one toolchain that `options` names.
Expected<ExitStatus> CheckToolchain(const SubmitOptions& options, const std::stop_token& stop);

}  // namespace opgrid
