#pragma once

#include <CLI/CLI.hpp>

#include "shared/rpc/endpoint.h"
#include "shared/sources/input_flags.h"

namespace opgrid {

/// For an option's `check`. A script's unset variable must not quietly drop the flag.
std::string RefuseEmpty(const std::string& text);

void AddModels(CLI::App& command, std::vector<std::filesystem::path>& models, InputFlags& inputs);
CLI::Option* AddServer(CLI::App& command, Endpoint& server);
void AddRun(CLI::App& command, std::string& run, Endpoint& server);

}  // namespace opgrid
