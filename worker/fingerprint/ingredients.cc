#include "worker/fingerprint/ingredients.h"

#include <absl/strings/str_split.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "shared/base/digest.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/toolchains/installed_modules.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;
using enum Ingredient::Kind;

void AddIngredient(const fs::path& path, Ingredient::Kind kind, std::string name,
                   Ingredients& ingredients) {
  ingredients[path] = {kind, std::move(name), StampOf(path)};
}

/// What a tool can see of a file, apart from its name and its contents.
std::string DescribeEntry(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool is_executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
  const fs::path target = fs::read_symlink(path, error);
  // The rest of an absolute path differs by machine.
  return std::format(" {} {} {}", std::to_underlying(status.type()), is_executable,
                     (target.is_absolute() ? target.filename() : target).native());
}

/// Walks a folder, and the folders that it links to.
class TreeWalk {
 public:
  enum class Wanted { kEverything, kPythonModules };

  TreeWalk(Wanted wanted, Ingredients& ingredients) : wanted_(wanted), ingredients_(ingredients) {}

  Expected<> Add(const fs::path& path, const std::string& name) {
    const bool is_watched = wanted_ == Wanted::kEverything;
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      if (is_watched) AddIngredient(path, kFile, name + DescribeEntry(path), ingredients_);
      if (!is_watched && path.extension() == ".py") AddIngredient(path, kFile, name, ingredients_);
      return {};
    }
    // Python writes this as it runs.
    if (path.filename() == "__pycache__") return {};
    AddIngredient(path, kFolder, is_watched ? name + DescribeEntry(path) : "", ingredients_);
    if (!entered_.insert(fs::canonical(path, error)).second) return {};

    // In order, so that every machine enters a folder that has two names by the same one.
    Paths entries;
    for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
      entries.insert(entry->path());
    }
    // What the worker cannot enter, its tool cannot read either.
    if (error && is_watched && access(path.c_str(), X_OK) == 0) {
      return Failed("cannot watch {}: {}", path.native(), error.message());
    }
    for (const fs::path& entry : entries) TRY(Add(entry, name + "/" + entry.filename().native()));
    return {};
  }

 private:
  const Wanted wanted_;
  Ingredients& ingredients_;
  Paths entered_;
};

void AddPackageFolders(const fs::path& prefix, Ingredients& ingredients) {
  std::vector<fs::path> folders = PythonPackageFolders(prefix);
  folders.push_back(prefix / "conda-meta");
  for (const fs::path& folder : folders) {
    if (std::error_code error; fs::is_directory(folder, error)) {
      AddIngredient(fs::canonical(folder, error), kPackages, "packages", ingredients);
    }
  }
}

void AddLocalProgram(const Recipe& recipe, const Command& command, Ingredients& ingredients) {
  const auto own_path = command.environment.find("PATH");
  const auto program =
      FindProgram(command.arguments.front(),
                  own_path == command.environment.end() ? OwnSearchPath() : own_path->second);
  if (recipe.install) {
    AddPackageFolders(InstallFolder(recipe), ingredients);
    const fs::path prefix = InstallFolder(recipe);
    for (const std::string& module : ListEditedModules(prefix)) {
      AddIngredient(prefix / module, kFile, "edited " + module, ingredients);
    }
  }
  // conda writes the environment's path into its programs, so their bytes differ by machine.
  if (!program || (recipe.install && program->parent_path() == InstallFolder(recipe) / "bin")) {
    return;
  }
  AddIngredient(*program, kFile, "program", ingredients);
  // A virtual environment's python is a link out of it, and pipx's tools are links into one.
  std::error_code error;
  for (const fs::path& place : {*program, fs::canonical(*program, error)}) {
    AddPackageFolders(place.parent_path().parent_path(), ingredients);
  }
}

/// Other files on a command line are as likely to be logs and outputs.
void AddScriptsAndSettings(const Command& command, Ingredients& ingredients) {
  static const RE2 known(
      R"(.*\.(py|sh|bash|js|jar|lua|pl|rb|so|cfg|conf|ini|json|toml|xml|ya?ml))");
  for (size_t index = 1; index < command.arguments.size(); ++index) {
    const std::string& argument = command.arguments[index];
    const fs::path file = argument.substr(argument.starts_with('-') ? argument.find('=') + 1 : 0);
    std::error_code error;
    if (file.is_absolute() && fs::is_regular_file(file, error) &&
        (index == 1 || RE2::FullMatch(file.native(), known) || access(file.c_str(), X_OK) == 0)) {
      AddIngredient(file, kFile, std::format("argument {}", index), ingredients);
    }
  }
}

Expected<> AddPythonModules(const Command& command, Ingredients& ingredients) {
  if (!command.environment.contains("PYTHONPATH")) return {};
  TreeWalk walk(TreeWalk::Wanted::kPythonModules, ingredients);
  int index = 0;
  for (const std::string_view folder : absl::StrSplit(command.environment.at("PYTHONPATH"), ':')) {
    if (folder.starts_with('/')) TRY(walk.Add(folder, std::format("modules {}", index++)));
  }
  // The toolchain's own adapter is on its command line, and the others do not matter to it.
  std::erase_if(ingredients, [](const auto& each) {
    const fs::path& file = each.first;
    return file.parent_path() == AdapterFolder() && file.native().ends_with("_adapter.py");
  });
  return {};
}

/// A package's record is named with its exact version.
std::string DigestOfPackages(const fs::path& folder) {
  std::set<std::string> records;
  std::error_code error;
  for (const fs::path& entry : fs::directory_iterator(folder, error)) {
    if (entry.extension() == ".json" || entry.extension() == ".dist-info") {
      records.insert(entry.filename());
    }
  }
  return DigestOf(Join(records, "\n"));
}

std::string DigestOfContents(const fs::path& path, const Ingredient& ingredient) {
  if (ingredient.kind == Ingredient::Kind::kPackages) return DigestOfPackages(path);
  if (std::error_code error; !is_regular_file(path, error)) return "";
  // A tool with more rights than the worker may read it.
  return DigestOfFile(path).value_or(ingredient.stamp);
}

}  // namespace

Expected<Ingredients> ListIngredients(const Toolchain& toolchain) {
  const Command command = toolchain.MakeCommand();
  Ingredients ingredients;
  TRY(AddPythonModules(command, ingredients));
  AddScriptsAndSettings(command, ingredients);
  if (toolchain.HasHostStep() && toolchain.image().empty()) {
    AddLocalProgram(toolchain.recipe(), command, ingredients);
  }
  int index = 0;
  for (const fs::path& path : toolchain.Watched()) {
    TRY(TreeWalk(TreeWalk::Wanted::kEverything, ingredients)
            .Add(path, std::format("watched {}", index++)));
  }
  return ingredients;
}

void AddDigests(Ingredients& ingredients, const Ingredients& known,
                const std::function<bool(const fs::path&)>& may_read) {
  for (auto& [path, ingredient] : ingredients) {
    if (const auto old = known.find(path);
        old != known.end() && old->second.stamp == ingredient.stamp) {
      ingredient.digest = old->second.digest;
      ingredient.digest_taken = old->second.digest_taken;
      continue;
    }
    ingredient.digest_taken = std::chrono::system_clock::now();
    if (ingredient.digest.empty() && (!may_read || may_read(path)))
      ingredient.digest = DigestOfContents(path, ingredient);
  }
}

}  // namespace opgrid
