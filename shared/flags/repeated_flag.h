#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace opgrid {

inline CLI::Option* AddRepeated(CLI::App& command, const std::string& name,
                                std::vector<std::string>& values, const std::string& form,
                                const std::string& description) {
  // One value each time, so that a model may follow.
  return command.add_option(name, values, description)->type_name(form)->allow_extra_args(false);
}

}  // namespace opgrid
