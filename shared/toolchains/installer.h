#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string_view>

#include "shared/base/error.h"
#include "shared/base/locations.h"
#include "shared/toolchains/recipe.h"

namespace opgrid {

using Announcer = std::function<void(std::string_view news)>;

/// The recipe's own environment. It changes with the packages listed.
std::filesystem::path InstallFolder(const Recipe& recipe,
                                    const std::filesystem::path& cache = CacheFolder());

/// True also for a recipe that installs nothing.
bool IsInstalled(const Recipe& recipe);

/// When an environment that is there is installed again.
enum class Reinstall { kNever, kIfDamaged, kAlways };

/// Installs the recipe unless that is done, and loads the tool to be sure. Several processes may
/// ask at once. A failed install leaves its log, and whatever environment was there before.
Expected<> EnsureInstalled(const Recipe& recipe, const std::stop_token& stop,
                           const Announcer& announce, Reinstall reinstall = Reinstall::kNever);

}  // namespace opgrid
