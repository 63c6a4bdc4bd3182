#pragma once

#include <filesystem>

#include "cli/repro/repro_trial.h"
#include "shared/blobs/blob_store.h"
#include "shared/toolchains/toolchain.h"

namespace opgrid {

/// Fails unless there is nothing at `folder`, or an empty folder.
Expected<> CheckReproFolder(const std::filesystem::path& folder);

/// The folder appears whole or not at all. `blobs` has those of the exhibit. A `scrubbed` one gets
/// none of this machine's paths either.
Expected<> WriteReproFolder(const ReproTrial& shown, const Toolchain& toolchain, bool scrubbed,
                            const BlobStore& blobs, const std::filesystem::path& folder);

}  // namespace opgrid
