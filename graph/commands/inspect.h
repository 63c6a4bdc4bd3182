#pragma once

#include <filesystem>
#include <string>

#include "shared/base/error.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct InspectOptions {
  std::filesystem::path model;
  /// The nodes to show with their neighbours, as for edit.
  std::string nodes;
  /// Empty for none, and "-" for standard output in place of the text.
  std::string json;
};

Expected<ExitStatus> Inspect(const InspectOptions& options);

}  // namespace opgrid
