#pragma once

#include <CLI/CLI.hpp>

#include "cli/report/deliver.h"

namespace opgrid {

inline CLI::Option* AddOutputs(CLI::App& command, OutputOptions& output) {
  command.add_flag("--all", output.everything, "Print everything, not just one screen");
  return command.add_option("--json", output.json, "Write the report as JSON")->type_name("FILE");
}

}  // namespace opgrid
