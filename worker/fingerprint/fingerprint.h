#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "shared/toolchains/toolchain.h"

namespace opgrid {

using Paths = std::set<std::filesystem::path>;

/// What a toolchain's results depend on among this machine's files: its program, the scripts and
/// settings on its command line, its adapter, its packages' records, and what its recipe watches.
Paths ListIngredients(const Toolchain& toolchain);

/// Each file's identity, size and time. Far cheaper than a fingerprint, and shows any write.
std::map<std::filesystem::path, std::string> Stamp(const Paths& ingredients);

/// The same on every machine that has the same toolchain, wherever it keeps the files.
std::string Fingerprint(const Toolchain& toolchain, const Paths& ingredients);

}  // namespace opgrid
