#pragma once

#include <functional>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace CLI {
class App;
}

namespace opgrid {

/// Parses the command line, calls `run`, prints any error and returns the exit status.
int RunProgram(CLI::App& app, int argc, char** argv,
               const std::function<Expected<ExitStatus>()>& run);

/// Calls `main`, and turns an exception that escapes it into a message and a status.
int GuardMain(int (*main)(int, char**), int argc, char** argv) noexcept;

inline constexpr int kMostJobs = 1024;

/// The cores that this process may use.
size_t CountCores();

/// For the programs that keep a log.
void LogToStandardError();

}  // namespace opgrid
