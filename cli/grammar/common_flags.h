#pragma once

#include <CLI/CLI.hpp>

#include "shared/planning/input_flags.h"
#include "shared/rpc/endpoint.h"

namespace opgrid {

CLI::Option* AddRepeated(CLI::App& command, const std::string& name,
                         std::vector<std::string>& values, const std::string& form,
                         const std::string& description);
void AddModels(CLI::App& command, std::vector<std::filesystem::path>& models, InputFlags& inputs);
CLI::Option* AddServer(CLI::App& command, Endpoint& server);
void AddRun(CLI::App& command, std::string& run, Endpoint& server);

}  // namespace opgrid
