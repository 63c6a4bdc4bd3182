#pragma once

#include <memory>
#include <stop_token>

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

/// A `server` without an address means the local farm.
Expected<FarmLink> LinkToFarm(const Endpoint& server, const std::stop_token& stop);

}  // namespace opgrid
