#include "shared/toolchains/fingerprint.h"

#include <ranges>
#include <set>

#include "shared/base/digest.h"
#include "shared/base/text.h"
#include "shared/toolchains/docker.h"
#include "shared/toolchains/installer.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

void AddFile(const fs::path& file, Ingredients& ingredients) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return;
  ingredients[file] = DigestOfFile(file).value_or("unreadable");
}

/// conda and pip both keep a record per package, named with its exact version.
std::string DigestOfPackages(const fs::path& prefix) {
  std::set<std::string> records;
  const auto add_records = [&](const fs::path& folder, std::string_view extension) {
    std::error_code error;
    for (const fs::path& entry : fs::directory_iterator(folder, error)) {
      if (entry.extension() == extension) records.insert(entry.filename());
    }
  };
  add_records(prefix / "conda-meta", ".json");
  std::error_code error;
  for (const fs::path& entry : fs::directory_iterator(prefix / "lib", error)) {
    if (!entry.filename().native().starts_with("python")) continue;
    add_records(entry / "site-packages", ".dist-info");
    add_records(entry / "dist-packages", ".dist-info");
  }
  return DigestOf(Join(records, "\n"));
}

void AddLocalProgram(const Recipe& recipe, const Command& command, Ingredients& ingredients) {
  const auto own_path = command.environment.find("PATH");
  const auto program =
      FindProgram(command.arguments.front(),
                  own_path == command.environment.end() ? OwnSearchPath() : own_path->second);
  if (recipe.install) ingredients["environment"] = DigestOfPackages(InstallFolder(recipe));
  // conda writes the environment's path into its programs, so their bytes differ by machine.
  if (program && !(recipe.install && program->parent_path() == InstallFolder(recipe) / "bin")) {
    AddFile(*program, ingredients);
    // An interpreter, or a tool in a virtual environment, is only as good as its packages.
    ingredients["packages"] = DigestOfPackages(program->parent_path().parent_path());
  }
}

void AddAdapterModules(Ingredients& ingredients) {
  std::error_code error;
  for (const fs::path& file : fs::recursive_directory_iterator(AdapterFolder(), error)) {
    // The toolchain's own adapter is on its command line, and the others do not matter to it.
    if (file.extension() == ".py" && !file.native().ends_with("_adapter.py")) {
      AddFile(file, ingredients);
    }
  }
}

}  // namespace

Ingredients ListIngredients(const Toolchain& toolchain) {
  const Recipe& recipe = toolchain.recipe();
  Ingredients ingredients = {{"id", toolchain.id().Text()}, {"recipe", recipe.digest}};
  const Command command = toolchain.MakeCommand();

  if (toolchain.image().empty()) {
    AddLocalProgram(recipe, command, ingredients);
  } else {
    ingredients["image"] = ImageId(toolchain.image()).value_or("missing");
  }

  for (const std::string& argument : command.arguments | std::views::drop(1)) {
    const size_t value = argument.starts_with('-') ? argument.find('=') + 1 : 0;
    if (const fs::path file = argument.substr(value); file.is_absolute()) {
      AddFile(file, ingredients);
    }
  }
  if (toolchain.HasAdapter()) AddAdapterModules(ingredients);
  return ingredients;
}

std::string Fingerprint(const Ingredients& ingredients) {
  const std::multiset<std::string> digests(std::from_range, std::views::values(ingredients));
  return DigestOf(Join(digests, "\n"));
}

}  // namespace opgrid
