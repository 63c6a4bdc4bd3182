#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "graph/commands/common.h"
#include "graph/editing/edits/edit.h"
#include "shared/base/exit_status.h"

namespace opgrid {

struct EditRequest {
  const EditKind* kind;
  std::vector<std::string> arguments;
};

struct EditOptions {
  std::filesystem::path model;
  /// In the order typed.
  std::vector<EditRequest> edits;
  WriteOptions write;
};

Expected<ExitStatus> Edit(const EditOptions& options);

}  // namespace opgrid
