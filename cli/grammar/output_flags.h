#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

#include "cli/output/deliver.h"

namespace opgrid {

/// Returns the flags that name a file.
inline std::vector<CLI::Option*> AddOutputs(CLI::App& command, OutputOptions& output) {
  const std::string group = "Reports (a FILE of - is standard output)";
  command.add_flag("--all", output.everything, "Print everything, not just one screen")
      ->group(group);
  std::vector<CLI::Option*> flags;
  for (const ReportFormat& format : ReportFormats()) {
    const auto set = [&output, &format](const std::string& file) {
      output.files[format.flag] = file;
    };
    flags.push_back(command
                        .add_option_function<std::string>(std::string(format.flag), set,
                                                          std::string(format.description))
                        ->type_name("FILE")
                        ->group(group));
  }
  return flags;
}

}  // namespace opgrid
