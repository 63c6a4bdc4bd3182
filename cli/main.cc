// Each command's flags are in grammar/, and what it does is in commands/.

#include <unistd.h>

#include "cli/grammar/commands.h"
#include "shared/base/locations.h"
#include "shared/program/program.h"

namespace opgrid {
namespace {

/// Programs of their own, so that a worker can be deployed without the rest.
constexpr auto kPrograms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"coordinator", "Run a farm's coordinator"},
    {"worker", "Run a farm's worker"},
});

int Main(int argc, char** argv) {
  CLI::App app("Finds the ONNX operators that a toolchain refuses, crashes on or computes wrongly.",
               "opgrid");
  app.set_version_flag("--version", "opgrid " OPGRID_VERSION);
  app.require_subcommand(0, 1);
  Grammar grammar(app);
  AddSubmit(grammar);
  AddFix(grammar);
  AddShard(grammar);
  AddRunCommands(grammar);
  AddDiff(grammar);
  AddToolchains(grammar);
  AddFarmCommands(grammar);
  AddKeeper(grammar);

  for (const auto& [name, description] : kPrograms) {
    app.add_subcommand(std::string(name), std::string(description));
    if (argc < 2 || argv[1] != name) continue;
    std::string program = ProgramPath(std::format("opgrid-{}", name));
    argv[1] = program.data();
    execv(argv[1], argv + 1);
    throw std::system_error(errno, std::generic_category(), program);
  }
  return RunProgram(app, argc, argv, [&] { return grammar.Run(); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
