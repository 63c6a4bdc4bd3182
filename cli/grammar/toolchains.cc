#include "cli/commands/toolchains.h"

#include "cli/commands/toolchain_exec.h"
#include "cli/commands/toolchain_image.h"
#include "cli/commands/toolchains_check.h"
#include "cli/grammar/commands.h"
#include "shared/program/program.h"

namespace opgrid {

void AddToolchains(Grammar& grammar) {
  CLI::App& toolchains =
      grammar
          .Add<std::monostate>("toolchains", "List the built-in toolchains", "toolchains",
                               [](const auto&, const auto&) { return ListToolchains(); })
          .first;
  auto [install, install_options] =
      grammar.Add("install", "Install toolchains now, or again if they are damaged",
                  "toolchains install opencv@4.13.0", InstallToolchains, &toolchains);
  install.add_option("TOOLCHAIN", install_options.toolchains, "Ids, or paths of recipes")
      ->type_name("")
      ->required();
  install.add_flag("--force", install_options.force, "Install again, even if the tool starts");

  auto [check, check_options] =
      grammar.Add("check", "Run controls that find faults in a toolchain's adapter or recipe",
                  "toolchains check mytool.yaml", CheckToolchain, &toolchains);
  check.add_option("TOOLCHAIN", check_options.toolchains.toolchains, "An id, or a recipe's path")
      ->type_name("")
      ->expected(1)
      ->required();
  check.add_flag("--docker", check_options.toolchains.docker, "Run it in a container");
  check.add_option("--boards", check_options.toolchains.boards, "The boards that it runs on")
      ->type_name("FILE");
  check_options.jobs = CountCores();

  auto [exec, exec_options] = grammar.Add(
      "exec", "Run a command in a toolchain's environment",
      "toolchains exec rknn -- python bundle/run.py in.npz out.npz", ExecInToolchain, &toolchains);
  exec.add_option("TOOLCHAIN", exec_options.toolchain, "An id, or a recipe's path")
      ->type_name("")
      ->required();
  exec.add_option("COMMAND", exec_options.command, "The program and its arguments, after --")
      ->type_name("")
      ->required();

  auto [image, options] =
      grammar.Add("image", "Build a Docker image with a toolchain and a worker",
                  "toolchains image rknn@2.3.2 --base debian:12.11-slim", BuildImage, &toolchains);
  image.add_option("TOOLCHAIN", options.toolchain, "An id, or the path of a recipe")
      ->type_name("")
      ->required();
  image.add_option("--base", options.base, "The image to build on")
      ->type_name("IMAGE")
      ->capture_default_str();
  image.add_option("--tag", options.tag, "Its name [opgrid/NAME:VERSION]")->type_name("IMAGE");
}

}  // namespace opgrid
