#include "shared/rpc/connection.h"

#include <absl/log/globals.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/tls_certificate_verifier.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <re2/re2.h>

#include <chrono>

#include "shared/base/credential_variables.h"
#include "shared/rpc/client_token.h"
#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

std::shared_ptr<grpc::Channel> OpenChannel(
    const std::string& address, const std::shared_ptr<grpc::ChannelCredentials>& credentials,
    Interceptors interceptors = {}) {
  grpc::ChannelArguments arguments;
  // A report grows with its run.
  arguments.SetMaxReceiveMessageSize(-1);
  // A proxy that is set for package downloads must not capture the farm's traffic.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // The default backoff grows to two minutes, far beyond a lease.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Transfers have no useful deadline, so only pings show that a peer is gone.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::experimental::CreateCustomChannelWithInterceptors(address, credentials, arguments,
                                                                 std::move(interceptors));
}

/// Without a file, the system's CAs are trusted.
Expected<std::shared_ptr<grpc::ChannelCredentials>> Trust(const std::filesystem::path& ca) {
  grpc::SslCredentialsOptions options;
  if (!ca.empty()) {
    options.pem_root_certs = TRY(ReadSecretFile(ca));
    if (!options.pem_root_certs.contains("-----BEGIN CERTIFICATE-----")) {
      return Invalid("{} holds no certificate in PEM format", ca.native());
    }
  }
  return grpc::SslCredentials(options);
}

}  // namespace

Expected<> CheckAddress(const std::string& address) {
  static const RE2 pattern(R"(unix:.+|[^/\s]+:\d{1,5})");
  if (RE2::FullMatch(address, pattern)) return {};
  return Invalid("'{}' is not an address of the form HOST:PORT", address);
}

bool IsLoopback(const std::string& address) {
  // What is not a valid IP address would be looked up as a name.
  static const RE2 loopback(
      R"(unix:.+|(localhost|127(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}|\[::1\]):\d+)");
  return RE2::FullMatch(address, loopback);
}

void QuietenGrpc() {
  if (ReadVariable("GRPC_VERBOSITY").empty())
    absl::SetMinLogLevel(absl::LogSeverityAtLeast::kWarning);
}

Expected<Connection> Connect(const Endpoint& server) {
  QuietenGrpc();
  TRY(WithContext("--server", CheckAddress(server.address)));
  Interceptors token = TRY(TokenInterceptors(server.token_file));
  std::filesystem::path ca = server.tls_ca;
  if (ca.empty()) ca = ReadVariable(kTlsCaVariable);
  const bool token_leaves = !token.empty() && !IsLoopback(server.address);
  const bool uses_tls = !server.insecure && (!ca.empty() || token_leaves);
  const auto credentials = uses_tls ? TRY(Trust(ca)) : grpc::InsecureChannelCredentials();
  return Connection{server.address, OpenChannel(server.address, credentials, std::move(token)),
                    uses_tls};
}

Connection Connect(const std::string& address) {
  return {address, OpenChannel(address, grpc::InsecureChannelCredentials())};
}

bool OffersTls(const std::string& address) {
  grpc::experimental::TlsChannelCredentialsOptions anyone;
  anyone.set_verify_server_certs(false);
  anyone.set_certificate_verifier(std::make_shared<grpc::experimental::NoOpCertificateVerifier>());
  const auto channel = OpenChannel(address, grpc::experimental::TlsCredentials(anyone));
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(2);
  grpc_connectivity_state state = channel->GetState(/*try_to_connect=*/true);
  while ((state == GRPC_CHANNEL_IDLE || state == GRPC_CHANNEL_CONNECTING) &&
         channel->WaitForStateChange(state, deadline)) {
    state = channel->GetState(/*try_to_connect=*/false);
  }
  return state == GRPC_CHANNEL_READY;
}

}  // namespace opgrid
