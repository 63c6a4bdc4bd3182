#pragma once

#include <string>

#include "shared/toolchains/toolchain.h"
#include "worker/fingerprint/ingredients.h"

namespace opgrid {

/// The digest of all that a toolchain's results depend on. It is the same on every machine that has
/// the same toolchain, wherever it keeps the files. The ingredients need their digests.
/// `software` is that of its image and boards.
std::string Fingerprint(const Toolchain& toolchain, const Ingredients& ingredients,
                        const std::string& software);

}  // namespace opgrid
