#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "coordinator/access/certificate.h"
#include "coordinator/access/limits.h"
#include "shared/base/error.h"
#include "shared/rpc/reloaded.h"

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

struct GuardedAddress {
  /// They put every call through a Gate.
  std::shared_ptr<grpc::ServerCredentials> credentials;
  /// Null without TLS.
  std::shared_ptr<Reloaded<Certificate>> certificate;
};

/// Logs a warning each day in the certificate's last 30 days, until stopped.
void WarnBeforeExpiry(const std::stop_token& stop, Reloaded<Certificate>& certificate);

Expected<GuardedAddress> GuardAddress(const std::string& address, const AccessOptions& options);

}  // namespace opgrid
