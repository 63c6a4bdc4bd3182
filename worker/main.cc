#include <CLI/CLI.hpp>
#include <spdlog/spdlog.h>

#include "shared/base/locations.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"
#include "shared/rpc/connection.h"
#include "shared/toolchains/catalog.h"
#include "shared/toolchains/installer.h"
#include "worker/leasing/worker.h"

namespace opgrid {
namespace {

struct Flags {
  WorkerSettings settings{.jobs = CountCores(), .home = HomeFolder()};
  std::vector<std::string> toolchains;
  bool no_second_opinion = false;
};

Expected<ExitStatus> Run(Flags& flags) {
  const std::stop_token stop = StopOnSignals();
  const auto announce = [](std::string_view news) { spdlog::info("{}", news); };
  WorkerSettings& settings = flags.settings;
  TRY(CheckAddress(settings.server));
  settings.toolchains = TRY(ResolveToolchains(flags.toolchains));
  for (const Toolchain& toolchain : settings.toolchains) {
    TRY(EnsureInstalled(toolchain.recipe(), stop, announce));
  }
  if (!flags.no_second_opinion) {
    settings.second_opinion = TRY(InstallSecondOpinion(settings.toolchains, stop, announce));
  }
  TRY(RunWorker(settings, stop));
  return ExitStatus::kClean;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Pulls jobs from a coordinator and runs them on toolchains.", "opgrid worker");
  app.footer("Example:\n  opgrid worker --server 127.0.0.1:7450 -t opencv@4.13.0");
  app.add_option("--server", flags.settings.server, "The coordinator")
      ->type_name("HOST:PORT")
      ->required();
  app.add_option("-t,--toolchain", flags.toolchains, "An id, or the path of a recipe")
      ->type_name("TOOLCHAIN")
      ->required();
  app.add_option("-j,--jobs", flags.settings.jobs, "Cases in flight [one per core]")
      ->check(CLI::Range(1, kMostJobs));
  app.add_option("--pool", flags.settings.pool, "Serve only the runs of this pool");
  app.add_flag("--no-second-opinion", flags.no_second_opinion,
               "Do not install and offer onnx.reference");
  LogToStandardError();
  return RunProgram(app, argc, argv, [&] { return Run(flags); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
