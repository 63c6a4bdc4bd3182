#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "shared/exports/export_folder.h"
#include "shared/toolchains/boards_file.h"
#include "worker/judging/board_access.h"

namespace opgrid {

/// Runs payloads on these boards. `claims` is shared with this machine's other workers, and
/// `on_news` is called when a board falls sick or recovers.
std::unique_ptr<BoardAccess> OpenBoardPool(const std::vector<BoardSettings>& boards,
                                           const std::filesystem::path& claims,
                                           std::function<void()> on_news);

/// Puts payloads into the folder instead of running them.
std::unique_ptr<BoardAccess> OpenExport(ExportFolder folder);

/// Answers from what a device has left in the folder.
std::unique_ptr<BoardAccess> OpenImport(ExportFolder folder);

}  // namespace opgrid
