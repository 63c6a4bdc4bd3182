#pragma once

#include <filesystem>
#include <memory>

#include "shared/toolchains/boards_file.h"
#include "worker/boards/board.h"

namespace opgrid {

/// A board at the end of ssh or adb. `claims` is the folder of the files that workers lock.
std::unique_ptr<Board> MakeRemoteBoard(BoardSettings settings, std::filesystem::path claims);

}  // namespace opgrid
