#include "cli/commands/toolchain_exec.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "shared/terminal/terminal.h"
#include "shared/toolchains/catalog.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

/// Runs the parts of a bundle that are left to the CPU.
constexpr std::string_view kCpuRuntime = "onnxruntime";

Expected<Toolchain> ResolveWithAnyTarget(const std::string& argument) {
  Expected<Toolchain> toolchain = ResolveToolchain(argument);
  if (toolchain || argument.find_first_of(":+") != std::string::npos) return toolchain;
  Recipe recipe = TRY(ResolveRecipe(argument));
  recipe.targets.clear();
  recipe.any_target = false;
  return Toolchain::Choose(std::move(recipe), "", "");
}

}  // namespace

Expected<Command> EnterToolchain(const std::string& argument, const std::stop_token& stop) {
  const Toolchain toolchain = TRY(ResolveWithAnyTarget(argument));
  TRY(EnsureInstalled(toolchain.recipe(), stop, Say));
  Command command{.environment = toolchain.MakeCommand().environment};
  if (toolchain.recipe().bundle) {
    const Recipe runtime = TRY(ResolveRecipe(kCpuRuntime));
    TRY(EnsureInstalled(runtime, stop, Say));
    command.environment["OPGRID_CPU_PYTHON"] = InstallFolder(runtime) / "bin/python";
  }
  return command;
}

Expected<ExitStatus> ExecInToolchain(const ExecOptions& options, const std::stop_token& stop) {
  for (const auto& [name, value] : TRY(EnterToolchain(options.toolchain, stop)).environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<std::string> words = options.command;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // The command would inherit the signals that this program blocks or ignores.
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  execvp(arguments[0], arguments.data());
  return Invalid("cannot run '{}' in {}: {}", options.command[0], options.toolchain,
                 std::generic_category().message(errno));
}

}  // namespace opgrid
