#include "cli/commands/toolchains.h"

#include <unistd.h>

#include <ranges>

#include "shared/base/text.h"
#include "shared/terminal/table.h"
#include "shared/toolchains/catalog.h"

namespace opgrid {
namespace {

std::string Pattern(const Recipe& recipe) {
  std::string pattern = ToolchainId{recipe.name, recipe.version}.Text();
  if (recipe.any_target || !recipe.targets.empty()) pattern += ":TARGET";
  if (!recipe.variants.empty()) {
    pattern += std::format("[+{}]", Join(std::views::keys(recipe.variants), "|"));
  }
  return pattern;
}

Table::Cell State(const Recipe& recipe) {
  if (recipe.untried) return {"untried", Tone::kDoubtful};
  if (!recipe.install) return {"yours"};
  return IsInstalled(recipe) ? Table::Cell{"installed", Tone::kGood} : Table::Cell{"available"};
}

}  // namespace

Expected<ExitStatus> ListToolchains() {
  Table table;
  table.AddHeading({"Toolchain", "State", "Description"});
  for (const Recipe& recipe : TRY(BuiltInRecipes())) {
    const std::string targets =
        recipe.targets.empty() ? "" : std::format(" (targets: {})", Join(recipe.targets));
    table.AddRow({{Pattern(recipe)}, State(recipe), {recipe.description + targets}});
  }
  Print(table.Render(Terminal::Of(STDOUT_FILENO)));
  return ExitStatus::kClean;
}

Expected<ExitStatus> InstallToolchains(const InstallOptions& options, const std::stop_token& stop) {
  std::vector<Recipe> recipes;
  recipes.reserve(options.toolchains.size());
  for (const std::string& argument : options.toolchains)
    recipes.push_back(TRY(ResolveRecipe(argument)));
  for (const Recipe& recipe : recipes) {
    TRY(EnsureInstalled(recipe, stop, Say,
                        options.force ? Reinstall::kAlways : Reinstall::kIfDamaged));
    Say(std::format("{}@{} {}", recipe.name, recipe.version,
                    recipe.install ? "is installed" : "has nothing to install"));
  }
  return ExitStatus::kClean;
}

}  // namespace opgrid
