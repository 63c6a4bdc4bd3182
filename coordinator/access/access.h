#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "coordinator/access/limits.h"
#include "shared/base/error.h"

namespace grpc {
class ServerCredentials;
}

namespace opgrid {

struct AccessOptions {
  /// Empty leaves it to the environment.
  std::filesystem::path tokens;
  std::filesystem::path tls_cert;
  std::filesystem::path tls_key;
  /// Allows an address that other machines can reach, without TLS or without tokens.
  bool insecure = false;
  int64_t calls_per_second = limits::kCallsPerSecond;
};

/// Credentials for listening on `address`, which put every call through a Gate.
Expected<std::shared_ptr<grpc::ServerCredentials>> GuardAddress(const std::string& address,
                                                                const AccessOptions& options);

}  // namespace opgrid
