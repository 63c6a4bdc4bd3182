// Each command's flags are in grammar/, and what it does is in commands/.

#include <unistd.h>

#include "cli/grammar/commands.h"
#include "shared/base/locations.h"
#include "shared/program/program.h"

namespace opgrid {
namespace {

struct Delegate {
  std::string_view command;
  std::string_view program;
  std::string_view description;
};

/// Programs of their own, so that a worker can be deployed without the rest, and so that no other
/// command waits for ONNX to load.
constexpr auto kDelegates = std::to_array<Delegate>({
    {"inspect", "model", "Show what a model holds, and what is invalid"},
    {"edit", "model", "Change a model, then sort, check and verify it"},
    {"merge", "model", "Join models on a shared input"},
    {"coordinator", "coordinator", "Run a farm's coordinator"},
    {"worker", "worker", "Run a farm's worker"},
});

int Main(int argc, char** argv) {
  CLI::App app("Finds the ONNX operators that a toolchain refuses, crashes on or computes wrongly.",
               "opgrid");
  app.footer("Example:\n  opgrid submit model.onnx -t opencv@4.13.0");
  app.require_subcommand(0, 1);
  Grammar grammar(app);
  AddSubmit(grammar);
  AddFix(grammar);
  AddSurvey(grammar);
  AddShard(grammar);
  AddRunCommands(grammar);
  AddWeb(grammar);
  AddDiff(grammar);
  AddRepro(grammar);
  AddDeviceCommands(grammar);
  AddToolchains(grammar);
  AddFarmCommands(grammar);
  AddKeeper(grammar);

  for (const auto& [name, owner, description] : kDelegates) {
    app.add_subcommand(std::string(name), std::string(description));
    if (argc < 2 || argv[1] != name) continue;
    std::string program = ProgramPath(std::format("opgrid-{}", owner));
    // A program with several commands is told which.
    char** const arguments = owner == name ? argv + 1 : argv;
    arguments[0] = program.data();
    execv(arguments[0], arguments);
    throw std::system_error(errno, std::generic_category(), program);
  }
  return RunProgram(app, argc, argv, [&] { return grammar.Run(); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
