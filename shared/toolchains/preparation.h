#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "shared/base/error.h"
#include "shared/toolchains/installer.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// The flags that say which toolchains a worker has, and where they run.
struct ToolchainFlags {
  std::vector<std::string> toolchains;
  /// Each runs in its default image.
  bool docker = false;
  /// IMAGE, for all of them, or ID=IMAGE.
  std::vector<std::string> images;
  /// The file that lists the worker's boards.
  std::string boards;
};

/// The name under which a recipe's image is built and looked for.
std::string DefaultImage(const Recipe& recipe);

Expected<std::vector<Toolchain>> ChooseToolchains(const ToolchainFlags& flags);

/// Installs each toolchain, or checks that its image is here.
Expected<> Prepare(const std::vector<Toolchain>& toolchains, const std::stop_token& stop,
                   const Announcer& announce);

/// Installs the toolchain that gives second opinions on these, if they need one and do not include
/// it. One that cannot be installed is announced and done without.
Expected<std::optional<Toolchain>> InstallSecondOpinion(const std::vector<Toolchain>& toolchains,
                                                        const std::stop_token& stop,
                                                        const Announcer& announce);

}  // namespace opgrid
