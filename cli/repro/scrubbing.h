#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>

#include "cli/commands/submit.h"
#include "cli/repro/exhibit.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// Scrubs the exhibit, whose blobs are in `blobs`, and submits it as `submission` says. Nothing if
/// the fault does not remain, which it explains.
Expected<std::optional<Exhibit>> ScrubAndConfirm(const Exhibit& exhibit, SubmitOptions submission,
                                                 const BlobStore& blobs,
                                                 const std::filesystem::path& scratch,
                                                 const std::stop_token& stop);

}  // namespace opgrid
