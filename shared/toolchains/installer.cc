#include "shared/toolchains/installer.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/process/bounded_log.h"
#include "shared/process/stop_signals.h"
#include "shared/process/subprocess.h"
#include "shared/toolchain_id/toolchain_id.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

// Written last, so that an install that was killed is started again.
constexpr std::string_view kCompleteMarker = ".opgrid-complete";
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

Expected<> RunStep(const Arguments& step, File& log, const std::stop_token& stop) {
  // Solvers end on a summary. The line that names the package comes earlier.
  static const RE2 names_cause(
      "(?i)does not exist|nothing provides|not found in|there is no version|not installable|"
      "no space left|could not resolve host|download error");
  TRY(log.Write(std::format("$ {}\n", Join(step, " "))));
  BoundedLog output(4096);
  std::string cause;
  const Exit exit = TRY(RunToEnd({.arguments = step}, kStepTimeout, stop, [&](auto line) {
    output.AddLine(line);
    if (cause.empty() && RE2::PartialMatch(line, names_cause)) cause = line;
    // Losing the log is no reason to lose the install.
    std::ignore = log.Write(std::format("{}\n", line));
  }));
  if (exit.Succeeded()) return {};
  return Failed("{} {}: {}", fs::path(step.front()).filename().native(), exit.Describe(),
                absl::StripAsciiWhitespace(cause.empty() ? output.LastLine() : cause));
}

Expected<> Install(const Packages& packages, const fs::path& folder, const fs::path& log_path,
                   const std::stop_token& stop) {
  const std::vector<Arguments> steps = TRY(ListSteps(packages, folder));
  File log = TRY(File::Open(log_path, O_WRONLY | O_CREAT | O_TRUNC));
  for (const Arguments& step : steps) {
    if (const Expected<> done = RunStep(step, log, stop); !done) {
      return Failed("{} (the whole log is {})", done.error().message, log_path.native());
    }
  }
  return WriteFile(folder / kCompleteMarker, "");
}

}  // namespace

fs::path InstallFolder(const Recipe& recipe, const fs::path& cache) {
  Hasher hasher;
  const Packages& packages = *recipe.install;
  for (const Arguments* list : {&packages.conda, &packages.pip, &packages.pip_no_deps}) {
    hasher.AddField(Join(*list, "\n"));
  }
  return cache / "toolchains" /
         std::format("{}-{}-{:.8}", recipe.Host().name, recipe.Host().version, hasher.Finish());
}

bool IsInstalled(const Recipe& recipe) {
  std::error_code error;
  return !recipe.install || fs::exists(InstallFolder(recipe) / kCompleteMarker, error);
}

Expected<> EnsureInstalled(const Recipe& recipe, const std::stop_token& stop,
                           const Announcer& announce) {
  if (IsInstalled(recipe)) return {};
  const std::string id = ToolchainId{recipe.name, recipe.version}.Text();
  const fs::path folder = InstallFolder(recipe);
  announce(std::format("installing {} into {}", id, folder.native()));

  TRY(CreateFolders(folder.parent_path()));
  File lock = TRY(File::Open(folder.native() + ".lock", O_RDWR | O_CREAT));
  while (!TRY(lock.Lock(LOCK_EX | LOCK_NB))) {
    if (!SleepFor(std::chrono::milliseconds(200), stop)) return Failed("interrupted");
  }
  if (IsInstalled(recipe)) return {};

  std::error_code ignored;
  fs::remove_all(folder, ignored);
  const Expected<> installed = Install(*recipe.install, folder, folder.native() + ".log", stop);
  if (!installed) fs::remove_all(folder, ignored);
  return WithContext("cannot install " + id, installed);
}

}  // namespace opgrid
