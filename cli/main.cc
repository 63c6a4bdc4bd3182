// The command line's grammar. What each command does is in commands/.

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <functional>
#include <memory>

#include "cli/commands/log.h"
#include "cli/commands/report.h"
#include "cli/commands/runs.h"
#include "cli/commands/shard.h"
#include "cli/commands/submit.h"
#include "cli/commands/toolchain_image.h"
#include "cli/commands/toolchains.h"
#include "cli/commands/toolchains_check.h"
#include "cli/farm/keeper.h"
#include "shared/base/locations.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"
#include "shared/program/toolchain_flags.h"

namespace opgrid {
namespace {

using Action = std::function<Expected<ExitStatus>(const std::stop_token&)>;

/// Declares commands, and remembers the one that the command line names.
class Grammar {
 public:
  explicit Grammar(CLI::App& app) : app_(app) {}

  /// The options live as long as the grammar.
  template <typename Options>
  std::pair<CLI::App&, Options&> Add(const std::string& name, const std::string& description,
                                     std::string_view example,
                                     Expected<ExitStatus> (*run)(const Options&,
                                                                 const std::stop_token&),
                                     CLI::App* parent = nullptr) {
    CLI::App& command = *(parent == nullptr ? app_ : *parent).add_subcommand(name, description);
    command.footer(std::format("Example:\n  opgrid {}", example));
    const auto options = std::make_shared<Options>();
    // A subcommand's callback runs before its parent's.
    command.callback([this, options, run] {
      if (!chosen_) chosen_ = [options, run](const auto& stop) { return run(*options, stop); };
    });
    return {command, *options};
  }

  Expected<ExitStatus> Run() const {
    if (!chosen_) return Invalid("name a command (see --help)");
    return chosen_(StopOnSignals());
  }

 private:
  CLI::App& app_;
  Action chosen_;
};

CLI::Option* AddRepeated(CLI::App& command, const std::string& name,
                         std::vector<std::string>& values, const std::string& form,
                         const std::string& description) {
  // One value each time, so that a model may follow.
  return command.add_option(name, values, description)->type_name(form)->allow_extra_args(false);
}

void AddModels(CLI::App& command, std::vector<std::filesystem::path>& models, InputFlags& inputs) {
  command.add_option("MODEL", models, "ONNX files, or folders of them")->type_name("")->required();
  AddRepeated(command, "--shape", inputs.shapes, "NAME=1,3,224,224", "An input's shape");
  AddRepeated(command, "--value", inputs.values, "NAME=16000", "The value that fills an input");
  AddRepeated(command, "--input", inputs.inputs, "NAME=FILE", "An input's data, as .npy or .pb");
}

CLI::Option* AddServer(CLI::App& command, std::string& server) {
  return command.add_option("--server", server, "A farm's coordinator, instead of this machine")
      ->type_name("HOST:PORT");
}

void AddRun(CLI::App& command, std::string& run, std::string& server) {
  command.add_option("RUN", run, "A run's id, or 'last'")->type_name("")->required();
  AddServer(command, server);
}

CLI::Option* AddOutputs(CLI::App& command, OutputOptions& output) {
  command.add_flag("--all", output.everything, "Print everything, not just one screen");
  return command.add_option("--json", output.json, "Write the report as JSON")->type_name("FILE");
}

void AddSubmit(Grammar& grammar) {
  auto [command, options] = grammar.Add("submit", "Test models on toolchains and print the matrix",
                                        "submit model.onnx -t opencv@4.13.0", Submit);
  AddModels(command, options.models, options.inputs);
  CLI::Option* server = AddServer(command, options.server);
  for (CLI::Option* local : AddToolchainFlags(command, options.toolchains)) local->excludes(server);
  command.add_option("--pool", options.pool, "Use only this pool of the farm's workers")
      ->needs(server);
  options.jobs = CountCores();
  command.add_option("-j,--jobs", options.jobs, "Cases in flight on this machine [one per core]")
      ->check(CLI::Range(1, kMostJobs));
  command.add_flag("--no-cache", options.no_cache, "Reuse no earlier result");
  command.add_flag("--no-reduce", options.no_reduce, "Do not reduce failures");
  CLI::Option* json = AddOutputs(command, options.output);
  command.add_flag("--detach", options.detach, "Print the run's id, and do not wait")
      ->needs(server)
      ->excludes(json);
}

void AddShard(Grammar& grammar) {
  auto [command, options] =
      grammar.Add("shard", "Write each distinct operator configuration as a case",
                  "shard model.onnx -o cases", Shard);
  AddModels(command, options.models, options.inputs);
  command.add_option("-o,--output", options.output, "Where the cases go")
      ->type_name("DIR")
      ->required();
}

void AddRunCommands(Grammar& grammar) {
  auto [report, report_options] =
      grammar.Add("report", "Print a run's matrix", "report last --json report.json", Report);
  AddRun(report, report_options.run, report_options.server);
  report.add_flag("--wait", report_options.wait, "Wait until the run has ended");
  AddOutputs(report, report_options.output);

  auto [log, log_options] = grammar.Add("log", "Print a case's configuration and the tools' output",
                                        "log last model.onnx", Log);
  AddRun(log, log_options.run, log_options.server);
  log.add_option("CASE", log_options.subject, "The start of a case's id, or a model's name")
      ->type_name("")
      ->required();
  log.add_option("-t,--toolchain", log_options.toolchain, "Only this one")->type_name("ID");

  auto [runs, runs_options] =
      grammar.Add("runs", "List runs, newest first", "runs --limit 5", Runs);
  AddServer(runs, runs_options.server);
  runs.add_option("--limit", runs_options.limit, "How many; 0 is all")->capture_default_str();

  auto [cancel, cancel_options] = grammar.Add("cancel", "End a run with the results that it has",
                                              "cancel last --server 127.0.0.1:7450", Cancel);
  AddRun(cancel, cancel_options.run, cancel_options.server);
}

void AddToolchains(Grammar& grammar) {
  CLI::App& toolchains =
      grammar
          .Add<std::monostate>("toolchains", "List the built-in toolchains", "toolchains",
                               [](const auto&, const auto&) { return ListToolchains(); })
          .first;
  auto [install, names] =
      grammar.Add("install", "Install toolchains now, not on first use",
                  "toolchains install opencv@4.13.0", InstallToolchains, &toolchains);
  install.add_option("TOOLCHAIN", names, "Ids, or paths of recipes")->type_name("")->required();

  auto [check, check_options] =
      grammar.Add("check", "Run controls that find faults in a toolchain's adapter or recipe",
                  "toolchains check mytool.yaml", CheckToolchain, &toolchains);
  check.add_option("TOOLCHAIN", check_options.toolchains.toolchains, "An id, or a recipe's path")
      ->type_name("")
      ->expected(1)
      ->required();
  check.add_flag("--docker", check_options.toolchains.docker, "Run it in a container");
  check_options.jobs = CountCores();

  auto [image, options] =
      grammar.Add("image", "Build a Docker image with a toolchain and a worker",
                  "toolchains image rknn@2.3.2 --base debian:12-slim", BuildImage, &toolchains);
  image.add_option("TOOLCHAIN", options.toolchain, "An id, or the path of a recipe")
      ->type_name("")
      ->required();
  image.add_option("--base", options.base, "The image to build on")
      ->type_name("IMAGE")
      ->capture_default_str();
  image.add_option("--tag", options.tag, "Its name [opgrid/NAME:VERSION]")->type_name("IMAGE");
}

void AddKeeper(Grammar& grammar) {
  auto [command, home] = grammar.Add<std::string>(
      std::string(kKeeperCommand), "", "", [](const std::string& folder, const auto& stop) {
        return KeepFarm(folder, stop).transform([] { return ExitStatus::kClean; });
      });
  command.group("")->add_option("HOME", home)->required();
}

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
  AddShard(grammar);
  AddRunCommands(grammar);
  AddToolchains(grammar);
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
