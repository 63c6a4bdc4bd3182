#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct DiffOptions {
  std::filesystem::path old_file;
  /// Empty compares two versions within `old_file`.
  std::filesystem::path new_file;
  /// Each is a toolchain's id or version. Empty leaves the choice to the rules for pairing.
  std::string from;
  std::string to;
  /// "-" is standard output, in place of the summary.
  std::filesystem::path json;
  bool everything = false;
  bool fails_on_slower = false;
  /// 0 leaves it to the later report.
  double max_slowdown = 0;
};

Expected<ExitStatus> Diff(const DiffOptions& options, const std::stop_token& stop);

}  // namespace opgrid
