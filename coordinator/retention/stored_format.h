#pragma once

#include <filesystem>
#include <vector>

#include "coordinator/store/state.h"
#include "shared/base/error.h"

namespace opgrid {

/// Refuses a blob folder in a format that this version cannot read. It writes nothing.
Expected<> CheckBlobFormat(const std::filesystem::path& folder);

/// Refuses a folder other than that of the farm's running coordinators, since each would lack the
/// other's blobs.
Expected<> ClaimBlobFolder(State& state, const std::filesystem::path& folder);

/// Checks the formats of both halves of a farm, and notes in the folder which Redis it serves.
/// Returns the files that note any other Redis: their blobs would look like garbage.
Expected<std::vector<std::filesystem::path>> PairStores(State& state,
                                                        const std::filesystem::path& folder);

}  // namespace opgrid
