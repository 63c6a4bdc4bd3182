#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"
#include "shared/rpc/blob_client.h"

namespace opgrid {

struct BundleOrder {
  /// As given to -t.
  std::string toolchain;
  std::filesystem::path folder;
  std::filesystem::path scratch;
};

/// Builds the bundle that the report's fix has planned, and runs its own scripts on the model's
/// inputs. Returns how their outputs compare with the original's. The folder is written only if
/// they work.
Expected<v1::Result> MakeBundle(const BundleOrder& order, const v1::Report& report,
                                const Connection& coordinator, const std::stop_token& stop);

}  // namespace opgrid
