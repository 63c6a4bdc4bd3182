#pragma once

#include <filesystem>

#include "shared/base/error.h"
#include "shared/base/files.h"

namespace opgrid {

/// A worker's scratch folder. The lock on it shows that the worker lives.
struct WorkerScratch {
  ScratchFolder folder;
  File lock;
};

/// Also removes the folders, and if asked the containers, that killed workers have left.
Expected<WorkerScratch> ClaimScratch(const std::filesystem::path& parent, bool sweep_containers);

}  // namespace opgrid
