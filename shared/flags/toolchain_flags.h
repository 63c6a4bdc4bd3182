#pragma once

#include <CLI/CLI.hpp>

#include "shared/toolchains/preparation.h"

namespace opgrid {

/// The same for a worker as for a submit that starts one. Returns the options that a farm
/// leaves to its workers.
inline std::array<CLI::Option*, 3> AddToolchainFlags(CLI::App& command, ToolchainFlags& flags) {
  // One value each time, so that a model may follow.
  command.add_option("-t,--toolchain", flags.toolchains, "An id, or the path of a recipe")
      ->type_name("TOOLCHAIN")
      ->allow_extra_args(false);
  return {command.add_flag("--docker", flags.docker, "Run each toolchain in its own image"),
          command.add_option("--image", flags.images, "Run the toolchains, or one, in this image")
              ->type_name("[ID=]IMAGE")
              ->allow_extra_args(false),
          command.add_option("--boards", flags.boards, "The boards that toolchains run on")
              ->type_name("FILE")};
}

}  // namespace opgrid
