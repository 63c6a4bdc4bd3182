#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// A file or folder of this machine that a toolchain's results depend on.
struct Ingredient {
  enum class Kind {
    kFile,
    /// Only its entries count, and they are ingredients of their own.
    kFolder,
    /// A folder in which conda or pip keeps a record for each package.
    kPackages,
  };

  Kind kind = Kind::kFile;
  /// What the toolchain knows it as, which is the same on every machine. Empty for a folder that is
  /// listed only so that a new file in it is noticed.
  std::string name;
  /// See StampOf.
  std::string stamp;
  /// Of its contents. AddDigests sets it.
  std::string digest;
  std::chrono::system_clock::time_point digest_taken;
};

using Ingredients = std::map<std::filesystem::path, Ingredient>;
using Paths = std::set<std::filesystem::path>;

/// The toolchain's program, the scripts and settings on its command line, its adapter, its
/// packages, and what its recipe watches.
Expected<Ingredients> ListIngredients(const Toolchain& toolchain);

/// One that has a digest is not read, nor one whose stamp is as in `known`, nor one that `may_read`
/// refuses.
void AddDigests(Ingredients& ingredients, const Ingredients& known = {},
                const std::function<bool(const std::filesystem::path&)>& may_read = nullptr);

}  // namespace opgrid
