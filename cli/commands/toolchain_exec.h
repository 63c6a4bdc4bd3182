#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/process/subprocess.h"
#include "shared/program/program.h"

namespace opgrid {

struct ExecOptions {
  std::string toolchain;
  std::vector<std::string> command;
};

/// Installs the toolchain if need be, and gives a command without arguments that runs in its
/// environment. `argument` is as for -t, but needs no target.
Expected<Command> EnterToolchain(const std::string& argument, const std::stop_token& stop);

/// Becomes the command, so it returns only an error.
Expected<ExitStatus> ExecInToolchain(const ExecOptions& options, const std::stop_token& stop);

}  // namespace opgrid
