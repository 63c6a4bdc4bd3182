#pragma once

#include <filesystem>
#include <string>

#include "cli/repro/driver.h"
#include "opgrid/v1/result.pb.h"
#include "shared/blobs/blob_store.h"

namespace opgrid {

/// The text of repro.json. The tensors that it names are written to `folder`/raw.
Expected<std::string> ScriptSettings(const v1::Trial& trial, const v1::Result& result,
                                     const Toolchain& toolchain, const Driver& driver,
                                     const BlobStore& blobs, const std::filesystem::path& folder);

}  // namespace opgrid
