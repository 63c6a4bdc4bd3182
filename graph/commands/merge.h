#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/commands/common.h"
#include "graph/editing/merging/merge.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct MergeOptions {
  std::vector<std::filesystem::path> models;
  /// One for each model, or none.
  std::vector<std::string> prefixes;
  /// As for edit's --shape.
  std::vector<std::string> shapes;
  MergeRules rules;
  WriteOptions write;
};

Expected<ExitStatus> Merge(const MergeOptions& options);

}  // namespace opgrid
