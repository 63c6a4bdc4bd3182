#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// How repro.py starts a toolchain on another machine. It fills in {python}, {prefix}, {driver}
/// and {model}.
struct Driver {
  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  /// Variables that may hold a secret, and were left out.
  std::vector<std::string> withheld;
  /// A few lines that call only the vendor's API. It is in `short/` beside the adapter, if
  /// anywhere.
  std::filesystem::path short_script;
  /// By their path in driver/: the worker's own adapter or script, and what that imports.
  std::map<std::filesystem::path, std::filesystem::path> files;
};

Expected<Driver> FindDriver(const Toolchain& toolchain);

}  // namespace opgrid
