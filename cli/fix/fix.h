#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/commands/submit.h"

namespace opgrid {

struct FixOptions {
  /// With one model and one toolchain.
  SubmitOptions submit;
  std::filesystem::path output;
  /// Where a model goes that is changed, but not fixed.
  std::filesystem::path partial;
  /// The folder for a bundle. This or `output` may be empty.
  std::filesystem::path bundle;
  /// "-" is standard output, in place of the summary.
  std::filesystem::path json;
  /// A run, "last" or a report file.
  std::string survey;
  uint32_t budget = 0;
  bool no_fallback = false;
  bool approximate = false;
  std::vector<std::string> without;
  std::vector<std::string> pinned;
};

Expected<ExitStatus> FixModel(const FixOptions& options, const std::stop_token& stop);

}  // namespace opgrid
