#pragma once

#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct ImageOptions {
  std::string toolchain;
  std::string base = "debian:12.11-slim";
  /// Empty is the name that --docker looks for.
  std::string tag;
};

/// Builds an image that holds the toolchain and a worker, and prints its name.
Expected<ExitStatus> BuildImage(const ImageOptions& options, const std::stop_token& stop);

}  // namespace opgrid
