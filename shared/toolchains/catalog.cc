#include "shared/toolchains/catalog.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "shared/base/locations.h"
#include "shared/base/spelling.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

namespace fs = std::filesystem;

struct RecipeFileArgument {
  std::string file;
  std::string target;
  std::string variant;
};

std::optional<RecipeFileArgument> AsRecipeFile(std::string_view argument) {
  static const RE2 pattern(R"((?is)(.*\.ya?ml)(?::([^+/]+))?(?:\+([^/]+))?)", RE2::Latin1);
  RecipeFileArgument parts;
  if (RE2::FullMatch(argument, pattern, &parts.file, &parts.target, &parts.variant)) return parts;
  if (argument.contains('/')) return RecipeFileArgument{std::string(argument)};
  return std::nullopt;
}

std::unexpected<Error> Unknown(std::string_view argument, const std::vector<Recipe>& recipes) {
  const std::string name = absl::AsciiStrToLower(argument.substr(0, argument.find_first_of("@=:")));
  std::vector<std::string> all;
  std::vector<std::string> near;
  for (const Recipe& recipe : recipes) {
    all.push_back(ToolchainId{recipe.name, recipe.version}.Text());
    if (EditDistance(name, recipe.name) <= 2 || name.contains(recipe.name) ||
        (name.size() > 1 && recipe.name.contains(name))) {
      near.push_back(all.back());
    }
  }
  if (!near.empty())
    return Invalid("unknown toolchain '{}'; did you mean {}?", argument, Join(near));
  return Invalid("unknown toolchain '{}'; give a recipe's .yaml file or one of {}", argument,
                 Join(all));
}

Expected<std::string> WithVersion(std::string_view argument, const std::vector<Recipe>& recipes) {
  const std::string_view name = argument.substr(0, argument.find_first_of(":+"));
  const std::string_view rest = argument.substr(name.size());
  const std::string chip = absl::AsciiStrToLower(name);
  for (const Recipe& recipe : recipes | std::views::reverse) {
    if (recipe.untried) continue;
    if (recipe.name == name) return std::format("{}@{}{}", name, recipe.version, rest);
    const bool has_chip =
        recipe.chips.contains(chip) || std::ranges::contains(recipe.targets, chip);
    if (has_chip && !recipe.board && !rest.starts_with(':')) {
      return std::format("{}@{}:{}{}", recipe.name, recipe.version, chip, rest);
    }
  }
  if (const auto untried = std::ranges::find(recipes, name, &Recipe::name);
      untried != recipes.end()) {
    return Invalid("no version of {0} has met the real tool, so name one, such as {0}@{1}", name,
                   untried->version);
  }
  return Unknown(argument, recipes);
}

Expected<std::string> CompleteAmong(std::string_view argument, const std::vector<Recipe>& recipes) {
  std::string text =
      argument.contains('@') ? std::string(argument) : TRY(WithVersion(argument, recipes));
  Expected<ToolchainId> id = ToolchainId::Parse(text);
  if (!id) return text;
  for (const Recipe& recipe : recipes) {
    if (recipe.name == id->name && recipe.version == id->version) {
      id->target = recipe.TargetFor(id->target);
    }
  }
  return id->Text();
}

struct BuiltIn {
  Recipe recipe;
  ToolchainId id;
};

Expected<BuiltIn> FindBuiltIn(std::string_view argument) {
  const std::vector<Recipe> recipes = TRY(BuiltInRecipes());
  if (const Expected<ToolchainId> id = ToolchainId::Parse(TRY(CompleteAmong(argument, recipes)))) {
    for (const Recipe& recipe : recipes) {
      if (recipe.name == id->name && recipe.version == id->version) return BuiltIn{recipe, *id};
    }
  }
  return Unknown(argument, recipes);
}

}  // namespace

Expected<std::vector<Recipe>> BuiltInRecipes() {
  const fs::path folder = DataFolder() / "toolchains";
  std::vector<Recipe> recipes;
  std::error_code error;
  for (const fs::path& file : fs::directory_iterator(folder, error)) {
    if (file.extension() == ".yaml") recipes.push_back(TRY(LoadRecipe(file)));
  }
  if (error) return Failed("cannot read {}: {}", folder.native(), error.message());
  std::ranges::sort(recipes, [](const Recipe& left, const Recipe& right) {
    return left.name != right.name ? left.name < right.name
                                   : VersionLess(left.version, right.version);
  });
  return recipes;
}

bool NamesRecipeFile(std::string_view argument) { return AsRecipeFile(argument).has_value(); }

Expected<std::string> CompleteId(std::string_view argument) {
  if (NamesRecipeFile(argument)) return std::string(argument);
  return CompleteAmong(argument, TRY(BuiltInRecipes()));
}

Expected<Recipe> ResolveRecipe(std::string_view argument) {
  if (const auto parts = AsRecipeFile(argument)) return LoadRecipe(parts->file);
  return TRY(FindBuiltIn(argument)).recipe;
}

Expected<Toolchain> ResolveToolchain(std::string_view argument) {
  if (const auto parts = AsRecipeFile(argument)) {
    return Toolchain::Choose(TRY(LoadRecipe(parts->file)), parts->target, parts->variant);
  }
  auto [recipe, id] = TRY(FindBuiltIn(argument));
  return Toolchain::Choose(std::move(recipe), id.target, id.variant);
}

Expected<std::vector<Toolchain>> ResolveToolchains(const std::vector<std::string>& arguments) {
  std::vector<Toolchain> toolchains;
  for (const std::string& argument : arguments) {
    Toolchain toolchain = TRY(ResolveToolchain(argument));
    const std::string id = toolchain.id().Text();
    const auto earlier =
        std::ranges::find(toolchains, id, [](const Toolchain& other) { return other.id().Text(); });
    if (earlier == toolchains.end()) {
      toolchains.push_back(std::move(toolchain));
    } else if (std::error_code error;
               !fs::equivalent(earlier->recipe().file, toolchain.recipe().file, error)) {
      return Invalid("{} and {} are both {}; give one another name or version",
                     earlier->recipe().file.native(), toolchain.recipe().file.native(), id);
    }
  }
  return toolchains;
}

}  // namespace opgrid
