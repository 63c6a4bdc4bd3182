#pragma once

#include <string>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"

// A run knows its toolchains only by id, so this machine notes where each one's recipe last was.
namespace opgrid {

Expected<> RememberRecipe(const Toolchain& toolchain);

/// A value for -t: the recipe's path with the id's target and variant, or else the id.
std::string RecallRecipe(const std::string& id);

}  // namespace opgrid
