#pragma once

#include <string>

#include "cli/repro/driver.h"
#include "cli/repro/repro_trial.h"

namespace opgrid {

/// Markdown to paste into a bug tracker. It names neither the run nor the model.
std::string Readme(const ReproTrial& shown, const v1::Trial& trial, const Toolchain& toolchain,
                   const Driver& driver, bool scrubbed);

}  // namespace opgrid
