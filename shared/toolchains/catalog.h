#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/recipe.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// By name, then by version.
Expected<std::vector<Recipe>> BuiltInRecipes();

/// Whether a -t argument is a recipe's path, with or without a target and variant, and not an id.
bool NamesRecipeFile(std::string_view argument);

/// Gives an id without a version that of the newest built-in recipe that has met the real tool.
/// A chip's common name, alone or as the target, becomes its target. Any other argument stays as it
/// is.
Expected<std::string> CompleteId(std::string_view argument);

/// Ignores the target and the variant.
Expected<Recipe> ResolveRecipe(std::string_view argument);
Expected<Toolchain> ResolveToolchain(std::string_view argument);

/// Drops repeats. Two different recipes with one id are an error.
Expected<std::vector<Toolchain>> ResolveToolchains(const std::vector<std::string>& arguments);

}  // namespace opgrid
