#include <CLI/CLI.hpp>
#include <spdlog/spdlog.h>

#include "shared/base/locations.h"
#include "shared/base/units.h"
#include "shared/flags/server_flags.h"
#include "shared/flags/toolchain_flags.h"
#include "shared/process/stop_signals.h"
#include "shared/program/program.h"
#include "shared/rpc/connection.h"
#include "shared/toolchains/catalog.h"
#include "worker/boards/open_access.h"
#include "worker/leasing/worker.h"

namespace opgrid {
namespace {

struct Flags {
  WorkerSettings settings{.jobs = 0, .home = HomeFolder()};
  ToolchainFlags toolchains;
  // Within the 30 s that Kubernetes allows.
  std::string drain = "20s";
  std::string cache_size = FormatSize(settings.cache_bytes);
  /// For the worker that `opgrid export` or `opgrid import` runs.
  std::string export_folder;
  std::string import_folder;
  bool install_only = false;
  bool no_second_opinion = false;
};

void Announce(std::string_view news) { spdlog::info("{}", news); }

/// Needs no target, so that one image serves them all.
Expected<ExitStatus> Install(const ToolchainFlags& flags, const std::stop_token& stop) {
  for (const std::string& argument : flags.toolchains) {
    const Recipe recipe = TRY(ResolveRecipe(argument));
    TRY(EnsureInstalled(recipe, stop, Announce));
    if (recipe.adapter.empty() && !recipe.board) continue;
    TRY(EnsureInstalled(TRY(ResolveRecipe(kSecondOpinionToolchain)), stop, Announce));
  }
  return ExitStatus::kClean;
}

/// Sets the toolchains, and where those with a board run. Returns the number of boards.
Expected<size_t> Equip(const Flags& flags, WorkerSettings& settings) {
  if (!flags.import_folder.empty()) {
    const ExportFolder folder(flags.import_folder);
    settings.toolchains = {TRY(RecallToolchain(TRY(folder.ReadDescription())))};
    settings.open_boards = [folder](const auto& /*on_news*/) { return OpenImport(folder); };
    return 0;
  }
  settings.toolchains = TRY(ChooseToolchains(flags.toolchains));
  if (!flags.export_folder.empty()) {
    const ExportFolder folder(flags.export_folder);
    settings.open_boards = [folder](const auto& /*on_news*/) { return OpenExport(folder); };
    return 0;
  }
  const auto boards = TRY(ChooseBoards(flags.toolchains.boards, settings.toolchains));
  if (boards.empty()) return 0;
  settings.open_boards = [boards,
                          claims = settings.home / "boards"](std::function<void()> on_news) {
    return OpenBoardPool(boards, claims, std::move(on_news));
  };
  return boards.size();
}

Expected<ExitStatus> Run(Flags& flags) {
  if (flags.toolchains.toolchains.empty() && flags.import_folder.empty()) {
    return Invalid("--toolchain is required");
  }
  const auto [stop, hurry] = StopInTwoSteps();
  if (flags.install_only) return Install(flags.toolchains, stop);

  WorkerSettings& settings = flags.settings;
  // A mistake in these flags should not have to wait for an installation.
  TRY(Connect(settings.server));
  if (flags.drain != "0" && flags.drain != "0s") {
    settings.drain = TRY(WithContext("--drain", ParseDuration(flags.drain)));
  }
  settings.cache_bytes = TRY(WithContext("--cache-size", ParseSize(flags.cache_size)));
  const size_t boards = TRY(Equip(flags, settings));
  // The cores compile while the boards run.
  if (settings.jobs == 0) settings.jobs = CountCores() + boards;
  TRY(Prepare(settings.toolchains, stop, Announce));
  if (!flags.no_second_opinion) {
    settings.second_opinion = TRY(InstallSecondOpinion(settings.toolchains, stop, Announce));
  }
  TRY(RunWorker(settings, stop, hurry));
  return ExitStatus::kClean;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Pulls jobs from a coordinator and runs them on toolchains.", "opgrid worker");
  app.footer("Example:\n  opgrid worker --server 127.0.0.1:7450 -t opencv@4.13.0");
  AddServerFlags(app, flags.settings.server, "The coordinator");
  AddToolchainFlags(app, flags.toolchains);
  app.add_option("--export", flags.export_folder)->group("");
  app.add_option("--import", flags.import_folder)->group("");
  app.add_flag("--expect-cached", flags.settings.expects_cached_results)->group("");
  app.add_flag("--expect-cases", flags.settings.expects_cases)->group("");
  app.add_flag("--install-only", flags.install_only, "Install the toolchains, and exit");
  app.add_option("-j,--jobs", flags.settings.jobs, "Cases in flight [one per core and per board]")
      ->check(CLI::Range(1, kMostJobs));
  app.add_option("--pool", flags.settings.pool, "Serve only the runs of this pool");
  app.add_option("--drain", flags.drain, "How long running jobs get after SIGTERM, or 0")
      ->type_name("TIME")
      ->capture_default_str();
  app.add_option("--cache-size", flags.cache_size, "How much of what it has fetched to keep")
      ->type_name("SIZE")
      ->capture_default_str();
  app.add_flag("--no-second-opinion", flags.no_second_opinion,
               "Do not install and offer onnx.reference");
  LogToStandardError();
  return RunProgram(app, argc, argv, [&] { return Run(flags); });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
