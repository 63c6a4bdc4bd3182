#pragma once

#include <map>
#include <string>

#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// What a toolchain's results depend on: each part's place on this machine, and its digest.
using Ingredients = std::map<std::string, std::string>;

/// The recipe, the program, the files named on its command line, the adapter's modules and the
/// packages in its environment or its image, as they are now.
Ingredients ListIngredients(const Toolchain& toolchain);

/// The same on every machine that has the same ingredients, wherever it keeps them.
std::string Fingerprint(const Ingredients& ingredients);

}  // namespace opgrid
