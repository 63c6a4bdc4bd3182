#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/installer.h"
#include "shared/toolchains/recipe.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// By name, then by version.
Expected<std::vector<Recipe>> BuiltInRecipes();

/// Whether a -t argument is a recipe's path, with or without a target and variant, and not an id.
bool NamesRecipeFile(std::string_view argument);

/// Ignores the target and the variant.
Expected<Recipe> ResolveRecipe(std::string_view argument);
Expected<Toolchain> ResolveToolchain(std::string_view argument);

/// Drops repeats. Two different recipes with one id are an error.
Expected<std::vector<Toolchain>> ResolveToolchains(const std::vector<std::string>& arguments);

/// Installs the toolchain that gives second opinions on these, if they need one and do not include
/// it. One that cannot be installed is announced and done without.
Expected<std::optional<Toolchain>> InstallSecondOpinion(const std::vector<Toolchain>& toolchains,
                                                        const std::stop_token& stop,
                                                        const Announcer& announce);

}  // namespace opgrid
