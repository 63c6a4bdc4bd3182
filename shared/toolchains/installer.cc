#include "shared/toolchains/installer.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <unistd.h>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/process/bounded_log.h"
#include "shared/process/stop_signals.h"
#include "shared/process/subprocess.h"
#include "shared/toolchain_id/toolchain_id.h"
#include "shared/toolchains/executable_stack.h"
#include "shared/toolchains/installed_modules.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

constexpr std::chrono::hours kStepTimeout{2};

Expected<fs::path> FindConda() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto program = FindProgram(name, OwnSearchPath())) return *program;
  }
  return Failed("none of micromamba, mamba and conda is on PATH");
}

Expected<std::vector<Arguments>> ListSteps(const Packages& packages, const fs::path& folder) {
  Arguments create = {TRY(FindConda()),      "create",    "--yes",      "--prefix", folder,
                      "--override-channels", "--channel", "conda-forge"};
  create.append_range(packages.conda);
  if (!packages.pip.empty() || !packages.pip_no_deps.empty()) create.emplace_back("uv");

  std::vector<Arguments> steps = {create};
  const auto add_pip_step = [&](const Arguments& options, const Arguments& requirements) {
    if (requirements.empty()) return;
    steps.push_back({folder / "bin/uv", "pip", "install", "--python", folder / "bin/python"});
    steps.back().append_range(options);
    steps.back().append_range(requirements);
  };
  add_pip_step({}, packages.pip);
  add_pip_step({"--no-deps"}, packages.pip_no_deps);
  return steps;
}

Expected<> RunStep(const Command& step, File& log, const std::stop_token& stop) {
  // Solvers end on a summary. The line that names the package comes earlier.
  static const RE2 names_cause(
      "(?i)does not exist|nothing provides|not found in|there is no version|not installable|"
      "no space left|could not resolve host|download error");
  TRY(log.Write(std::format("$ {}\n", Join(step.arguments, " "))));
  BoundedLog output(4096);
  std::string cause;
  const Exit exit = TRY(RunToEnd(step, kStepTimeout, stop, [&](auto line) {
    output.AddLine(line);
    if (cause.empty() && RE2::PartialMatch(line, names_cause)) cause = line;
    // Losing the log is no reason to lose the install.
    std::ignore = log.Write(std::format("{}\n", line));
  }));
  if (exit.Succeeded()) return {};
  return Failed("{} {}: {}", fs::path(step.arguments.front()).filename().native(), exit.Describe(),
                absl::StripAsciiWhitespace(cause.empty() ? output.LastLine() : cause));
}

/// Makes the environment's libraries fit for every glibc, and loads the tool.
Expected<> FinishInstall(const Recipe& recipe, File& log, const std::stop_token& stop) {
  TRY(ClearExecutableStacks(InstallFolder(recipe)));
  if (recipe.install->check.empty()) return {};
  // Some tools write a log into the current folder when they load.
  const ScratchFolder scratch = TRY(ScratchFolder::CreateTemporary());
  Command check = Toolchain::MakeInstallCheck(recipe);
  check.folder = scratch.path();
  return WithContext("the tool does not start", RunStep(check, log, stop));
}

Expected<> Install(const Recipe& recipe, File& log, const std::stop_token& stop) {
  const fs::path folder = InstallFolder(recipe);
  for (const Arguments& step : TRY(ListSteps(*recipe.install, folder))) {
    TRY(RunStep({.arguments = step}, log, stop));
  }
  for (const std::string& file : recipe.install->remove) {
    if (std::error_code error; !fs::remove(folder / file, error)) {
      return Failed("cannot remove {}: {}", file, error ? error.message() : "no package has it");
    }
  }
  TRY(FinishInstall(recipe, log, stop));
  TRY(RecordModules(folder, {}));
  return WriteFile(folder / kInstallMarker, "");
}

/// The machine may be offline, or its packages gone, so the old environment goes last.
Expected<> InstallInPlaceOfOld(const Recipe& recipe, File& log, const std::stop_token& stop) {
  const fs::path folder = InstallFolder(recipe);
  const fs::path old = folder.native() + ".old";
  std::error_code error;
  if (IsInstalled(recipe)) {
    RemoveTree(old);
    if (fs::rename(folder, old, error); error) {
      return Failed("cannot move {}: {}", folder.native(), error.message());
    }
  }
  RemoveTree(folder);
  const Expected<> installed = Install(recipe, log, stop);
  RemoveTree(installed ? old : folder);
  if (!installed) fs::rename(old, folder, error);
  return installed;
}

/// For an environment that is there. Returns whether the tool starts.
Expected<bool> Mend(const Recipe& recipe, File& log, const std::stop_token& stop,
                    const Announcer& announce) {
  const fs::path folder = InstallFolder(recipe);
  const std::set<std::string> edited = ListEditedModules(folder);
  const Expected<> finished = FinishInstall(recipe, log, stop);
  if (finished && !HasModuleRecord(folder)) TRY(RecordModules(folder, edited));
  if (finished) return true;
  if (stop.stop_requested() || finished.error().kind == Error::Kind::kFull) TRY(finished);
  announce(std::format("{}@{} may be damaged: {}", recipe.name, recipe.version,
                       finished.error().message));
  return false;
}

}  // namespace

fs::path InstallFolder(const Recipe& recipe, const fs::path& cache) {
  Hasher hasher;
  const Packages& packages = *recipe.install;
  for (const Arguments* list : {&packages.conda, &packages.pip, &packages.pip_no_deps}) {
    hasher.AddField(Join(*list, "\n"));
  }
  for (const std::string& file : packages.remove) hasher.AddField(file);
  return cache / "toolchains" /
         std::format("{}-{}-{:.8}", recipe.Host().name, recipe.Host().version, hasher.Finish());
}

bool IsInstalled(const Recipe& recipe) {
  std::error_code error;
  return !recipe.install || fs::exists(InstallFolder(recipe) / kInstallMarker, error);
}

Expected<> EnsureInstalled(const Recipe& recipe, const std::stop_token& stop,
                           const Announcer& announce, Reinstall reinstall) {
  if (!recipe.install) return {};
  const fs::path folder = InstallFolder(recipe);
  const auto needs_nothing = [&] {
    // An environment that is another user's is used as it is.
    return reinstall == Reinstall::kNever && IsInstalled(recipe) &&
           (HasModuleRecord(folder) || access(folder.c_str(), W_OK) != 0);
  };
  if (needs_nothing()) return {};
  const std::string id = ToolchainId{recipe.name, recipe.version}.Text();
  const std::string news = std::format("installing {} into {}", id, folder.native());
  const bool is_new = !IsInstalled(recipe);
  if (is_new) announce(news);

  TRY(CreateFolders(folder.parent_path()));
  File lock = TRY(File::Open(folder.native() + ".lock", O_RDWR | O_CREAT));
  while (!TRY(lock.Lock(LOCK_EX | LOCK_NB))) {
    if (!SleepFor(std::chrono::milliseconds(200), stop)) return Failed("interrupted");
  }
  if (needs_nothing()) return {};
  File log = TRY(File::Open(folder.native() + ".log", O_WRONLY | O_CREAT | O_TRUNC));
  if (reinstall != Reinstall::kAlways && IsInstalled(recipe) &&
      (TRY(Mend(recipe, log, stop, announce)) || reinstall == Reinstall::kNever)) {
    return {};
  }

  if (!is_new) announce(news);
  const Expected<> installed = InstallInPlaceOfOld(recipe, log, stop);
  if (installed) return {};
  return Failed("cannot install {}: {} (the whole log is {})", id, installed.error().message,
                log.path().native());
}

}  // namespace opgrid
