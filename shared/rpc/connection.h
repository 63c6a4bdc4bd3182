#pragma once

#include <functional>
#include <memory>
#include <string>

#include "shared/base/error.h"
#include "shared/rpc/endpoint.h"

namespace grpc {
class Channel;
}

namespace opgrid {

/// The way to a coordinator. It connects when first used, and again after any break.
struct Connection {
  std::string address;
  std::shared_ptr<grpc::Channel> channel;
  bool uses_tls = false;
  /// Optional. It fails if the coordinator is known to be gone for good.
  std::function<Expected<>()> check_alive;
};

/// An address is HOST:PORT, or unix:PATH.
Expected<> CheckAddress(const std::string& address);

/// Whether only this machine can be meant.
bool IsLoopback(const std::string& address);

/// gRPC logs each failed handshake. A client has a better message, and a stranger must not be able
/// to fill a coordinator's log. $GRPC_VERBOSITY brings the lines back.
void QuietenGrpc();

/// Uses TLS if a CA is named, or if a token would otherwise leave the machine in the clear.
Expected<Connection> Connect(const Endpoint& server);

/// Without TLS or a token, whatever the environment holds.
Connection Connect(const std::string& address);

/// Whether a TLS handshake with that address gets as far as a certificate. It sends no token.
bool OffersTls(const std::string& address);

}  // namespace opgrid
