#include "worker/fingerprint/fingerprint.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ranges>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/toolchains/docker.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

/// A file, or the files under a folder whose paths match.
void AddFiles(const fs::path& path, const RE2& wanted, Paths& ingredients) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) ingredients.insert(path);
  for (const auto& entry : fs::recursive_directory_iterator(path, error)) {
    if (entry.is_regular_file(error) && RE2::FullMatch(entry.path().native(), wanted)) {
      ingredients.insert(entry.path());
    }
  }
}

/// The folders in which conda and pip keep a record per package.
void AddPackageFolders(const fs::path& prefix, Paths& ingredients) {
  std::error_code error;
  const auto add = [&](const fs::path& folder) {
    if (fs::is_directory(folder, error)) ingredients.insert(fs::canonical(folder, error));
  };
  add(prefix / "conda-meta");
  for (const fs::path& entry : fs::directory_iterator(prefix / "lib", error)) {
    if (!entry.filename().native().starts_with("python")) continue;
    add(entry / "site-packages");
    add(entry / "dist-packages");
  }
}

void AddLocalProgram(const Recipe& recipe, const Command& command, Paths& ingredients) {
  const auto own_path = command.environment.find("PATH");
  const auto program =
      FindProgram(command.arguments.front(),
                  own_path == command.environment.end() ? OwnSearchPath() : own_path->second);
  if (recipe.install) AddPackageFolders(InstallFolder(recipe), ingredients);
  // conda writes the environment's path into its programs, so their bytes differ by machine.
  if (!program || (recipe.install && program->parent_path() == InstallFolder(recipe) / "bin")) {
    return;
  }
  ingredients.insert(*program);
  // A virtual environment's python is a link out of it, and pipx's tools are links into one.
  std::error_code error;
  for (const fs::path& place : {*program, fs::canonical(*program, error)}) {
    AddPackageFolders(place.parent_path().parent_path(), ingredients);
  }
}

/// Other files on a command line are as likely to be logs and outputs.
void AddScriptsAndSettings(const Command& command, Paths& ingredients) {
  static const RE2 known(
      R"(.*\.(py|sh|bash|js|jar|lua|pl|rb|so|cfg|conf|ini|json|toml|xml|ya?ml))");
  for (size_t index = 1; index < command.arguments.size(); ++index) {
    const std::string& argument = command.arguments[index];
    const fs::path file = argument.substr(argument.starts_with('-') ? argument.find('=') + 1 : 0);
    std::error_code error;
    if (file.is_absolute() && fs::is_regular_file(file, error) &&
        (index == 1 || RE2::FullMatch(file.native(), known) || access(file.c_str(), X_OK) == 0)) {
      ingredients.insert(file);
    }
  }
}

void AddPythonModules(const Command& command, Paths& ingredients) {
  static const RE2 module(R"(.*\.py)");
  if (!command.environment.contains("PYTHONPATH")) return;
  for (const std::string_view folder : absl::StrSplit(command.environment.at("PYTHONPATH"), ':')) {
    if (folder.starts_with('/')) AddFiles(folder, module, ingredients);
  }
  // The toolchain's own adapter is on its command line, and the others do not matter to it.
  std::erase_if(ingredients, [](const fs::path& file) {
    return file.parent_path() == AdapterFolder() && file.native().ends_with("_adapter.py");
  });
}

/// A package's record is named with its exact version.
std::string DigestOfIngredient(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return DigestOfFile(path).value_or("unreadable");
  std::set<std::string> records;
  for (const fs::path& entry : fs::directory_iterator(path, error)) {
    if (entry.extension() == ".json" || entry.extension() == ".dist-info") {
      records.insert(entry.filename());
    }
  }
  return DigestOf(Join(records, "\n"));
}

}  // namespace

Paths ListIngredients(const Toolchain& toolchain) {
  static const RE2 anything("(?s).*");
  const Command command = toolchain.MakeCommand();
  Paths ingredients;
  AddPythonModules(command, ingredients);
  AddScriptsAndSettings(command, ingredients);
  if (toolchain.HasHostStep() && toolchain.image().empty()) {
    AddLocalProgram(toolchain.recipe(), command, ingredients);
  }
  for (const fs::path& path : toolchain.Watched()) AddFiles(path, anything, ingredients);
  // Python writes these as it runs.
  std::erase_if(ingredients, [](const fs::path& file) { return file.extension() == ".pyc"; });
  return ingredients;
}

std::map<fs::path, std::string> Stamp(const Paths& ingredients) {
  std::map<fs::path, std::string> stamps;
  for (const fs::path& path : ingredients) {
    struct stat status{};
    stat(path.c_str(), &status);
    stamps[path] = std::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec);
  }
  return stamps;
}

std::string Fingerprint(const Toolchain& toolchain, const Paths& ingredients) {
  Hasher hasher;
  hasher.AddField(toolchain.id().Text()).AddField(toolchain.recipe().digest);
  if (toolchain.image().empty()) {
    // These choose which code a program loads.
    for (const char* variable : {"LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH"}) {
      const char* value = std::getenv(variable);
      hasher.AddField(value == nullptr ? "" : value);
    }
  } else {
    hasher.AddField(ImageId(toolchain.image()).value_or("missing"));
  }
  const std::multiset<std::string> digests(std::from_range,
                                           std::views::transform(ingredients, DigestOfIngredient));
  return hasher.AddField(Join(digests, "\n")).Finish();
}

}  // namespace opgrid
