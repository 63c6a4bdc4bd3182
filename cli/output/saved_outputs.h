#pragma once

#include <filesystem>
#include <stop_token>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/blob_client.h"

namespace opgrid {

/// Finds out before a run that SaveOutputs would fail after it.
Expected<> CheckOutputFolder(const std::filesystem::path& folder);

/// Writes FOLDER/MODEL/TOOLCHAIN/SAMPLE.npz for each whole model whose result has kept its outputs.
Expected<> SaveOutputs(const v1::Report& report, const Connection& coordinator,
                       const std::filesystem::path& folder, const std::filesystem::path& scratch,
                       const std::stop_token& stop);

}  // namespace opgrid
