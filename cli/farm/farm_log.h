#pragma once

#include <filesystem>

#include "shared/base/error.h"

namespace opgrid {

// What the user must hear of the local farm's log.

/// For a keeper that has ended.
Error ExplainFailedStart(const std::filesystem::path& farm_folder);

/// Tells the user if Redis has dropped the damaged end of its file.
void TellOfRepairs(const std::filesystem::path& farm_folder);

}  // namespace opgrid
