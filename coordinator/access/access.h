#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "coordinator/access/certificate.h"
#include "coordinator/access/limits.h"
#include "coordinator/access/tokens.h"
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

/// What the API and the pages share. The files are opened once, since a pipe can be read but once.
struct Access {
  static Expected<Access> Load(const AccessOptions& options);

  /// Beyond loopback, an address needs TLS and tokens. `risk` is what a stranger could otherwise
  /// do.
  Expected<> CheckExposure(const std::string& address, std::string_view risk) const;

  AccessOptions options;
  /// Each is null if there is none.
  std::shared_ptr<Reloaded<Tokens>> tokens;
  std::shared_ptr<Reloaded<Certificate>> certificate;
};

/// Logs a warning each day in the certificate's last 30 days, until stopped.
void WarnBeforeExpiry(const std::stop_token& stop, Reloaded<Certificate>& certificate);

/// The credentials put every call through a Gate.
Expected<std::shared_ptr<grpc::ServerCredentials>> GuardApi(const std::string& address,
                                                            const Access& access);

}  // namespace opgrid
