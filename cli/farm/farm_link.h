#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "cli/farm/local_farm.h"
#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

/// The coordinator that a command talks to.
struct FarmLink {
  /// Null with --server.
  std::unique_ptr<LocalFarm> local;
  Connection coordinator;
};

/// An empty `server` means the local farm.
Expected<FarmLink> LinkToFarm(const std::string& server, const std::stop_token& stop);

}  // namespace opgrid
