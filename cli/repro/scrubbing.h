#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "cli/commands/submit.h"
#include "cli/repro/repro_trial.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Scrubs the exhibit, whose blobs are in `blobs`, and submits it as `submission` says. Nothing if
/// the fault does not remain, which it explains.
Expected<std::optional<ReproTrial>> ScrubAndConfirm(const ReproTrial& shown,
                                                    SubmitOptions submission,
                                                    const BlobStore& blobs,
                                                    const std::filesystem::path& scratch,
                                                    const std::stop_token& stop);

}  // namespace opgrid
