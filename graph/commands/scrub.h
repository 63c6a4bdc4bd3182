#pragma once

#include <filesystem>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct ScrubOptions {
  std::filesystem::path blobs;
  std::string trial;
};

/// For `opgrid repro`. Writes scrubbed.onnx and inputs/NAME.pb to the working directory, and prints
/// what had to stay.
Expected<ExitStatus> ScrubTrial(const ScrubOptions& options);

}  // namespace opgrid
