#include "cli/repro/folder.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>

#include "cli/output/trial_folder.h"
#include "cli/repro/driver.h"
#include "cli/repro/readme.h"
#include "cli/repro/script_settings.h"
#include "shared/base/locations.h"
#include "shared/models/input_shapes.h"
#include "shared/results/samples.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// They name the user, and often the project.
std::string WithoutOwnFolders(std::string_view text, const Toolchain& toolchain) {
  const char* home = std::getenv("HOME");
  std::error_code error;
  std::vector<std::pair<std::string, std::string>> hidden = {
      {CacheFolder(), "/cache"},
      {HomeFolder(), "/state"},
      {fs::weakly_canonical(AdapterFolder(), error), "/adapters"},
      {AdapterFolder(), "/adapters"},
      {toolchain.recipe().file.parent_path(), "/recipe"},
      {fs::current_path(error), "/work"},
      {home == nullptr ? "" : home, "/home"}};
  std::erase_if(hidden, [](const auto& each) { return each.first.size() <= 1; });
  // A remote worker has a user of its own.
  static const RE2 user(R"(/(home|Users)/[^/\s'"]+)");
  std::string rest = absl::StrReplaceAll(text, hidden);
  RE2::GlobalReplace(&rest, user, "/home/user");
  return rest;
}

Expected<> CopyScript(const fs::path& from, const fs::path& to) {
  TRY(CreateFolders(to.parent_path()));
  std::error_code error;
  fs::copy_file(from, to, error);
  if (error) return Failed("cannot copy {}: {}", from.native(), error.message());
  return {};
}

Expected<> FillFolder(const ReproTrial& shown, const Toolchain& toolchain, bool scrubbed,
                      const BlobStore& blobs, const fs::path& folder) {
  const auto write_text = [&](std::string_view name, const std::string& text) {
    return WriteFile(folder / name, scrubbed ? WithoutOwnFolders(text, toolchain) : text);
  };
  const v1::Result& result = shown.result;
  const v1::Trial trial =
      OnWorstSample(TRY(blobs.ReadMessage<v1::Trial>(shown.judged_trial())), result);
  TRY(WriteTrialFolder(trial, blobs, folder));
  if (toolchain.recipe().fixed_shapes) TRY(DeclareInputShapes(trial, folder / "model.onnx"));
  TRY(WriteActualOutputs(trial, result.outputs(), blobs, folder));
  TRY(write_text("log.txt", result.log().empty() ? "" : TRY(blobs.Read(result.log()))));

  Driver driver = TRY(FindDriver(toolchain));
  // It compiles at the quickest level, where the fault may not show.
  if (trial.optimise()) driver.short_script.clear();
  TRY(write_text("README.md", Readme(shown, trial, toolchain, driver, scrubbed)));
  // A board that takes the model as it is leaves nothing to run on the host.
  if (driver.command.empty()) return {};
  TRY(write_text("repro.json",
                 TRY(ScriptSettings(trial, result, toolchain, driver, blobs, folder))));
  for (const auto& [inner, file] : driver.files) TRY(CopyScript(file, folder / "driver" / inner));
  if (!driver.short_script.empty()) TRY(CopyScript(driver.short_script, folder / "short.py"));
  return CopyScript(DataFolder() / "repro/repro.py", folder / "repro.py");
}

}  // namespace

Expected<> CheckReproFolder(const fs::path& folder) {
  std::error_code error;
  if (folder.empty()) return Invalid("the folder's name is empty");
  if (!fs::exists(folder, error)) return {};
  if (fs::equivalent(folder, ".", error))
    return Invalid("name a folder other than the current one");
  if (fs::is_directory(folder, error) && fs::is_empty(folder, error)) return {};
  return Invalid("{} exists; name a new folder, or an empty one", folder.native());
}

Expected<> WriteReproFolder(const ReproTrial& shown, const Toolchain& toolchain, bool scrubbed,
                            const BlobStore& blobs, const fs::path& folder) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(folder), error);
  if (error) return Invalid("cannot write {}: {}", folder.native(), error.message());
  if (!target.has_filename()) target = target.parent_path();
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(target.parent_path()));
  const fs::path draft = scratch.path() / "draft";
  TRY(FillFolder(shown, toolchain, scrubbed, blobs, draft));
  if (rename(draft.c_str(), target.c_str()) != 0) return SystemError("write", folder.native());
  return {};
}

}  // namespace opgrid
