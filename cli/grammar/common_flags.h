#pragma once

#include <CLI/CLI.hpp>

#include "shared/planning/input_flags.h"

namespace opgrid {

CLI::Option* AddRepeated(CLI::App& command, const std::string& name,
                         std::vector<std::string>& values, const std::string& form,
                         const std::string& description);
void AddModels(CLI::App& command, std::vector<std::filesystem::path>& models, InputFlags& inputs);
CLI::Option* AddServer(CLI::App& command, std::string& server);
void AddRun(CLI::App& command, std::string& run, std::string& server);

}  // namespace opgrid
