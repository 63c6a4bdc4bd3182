// This uses gRPC's C interface, because the C++ one takes a metadata processor only with TLS.

#include "coordinator/access/gated_credentials.h"

#include <grpc/credentials.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

#include <mutex>
#include <span>

#include "coordinator/access/limits.h"

namespace opgrid {
namespace {

/// A property that a connection gains for each wrong token, so that the count ends with it.
constexpr auto kWrongToken = "opgrid_wrong_token";

std::string_view View(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

/// What gRPC's callbacks work on. gRPC deletes it with the credentials.
class CallAuthorizer {
 public:
  CallAuthorizer(std::unique_ptr<Gate> gate, std::shared_ptr<Reloaded<Certificate>> certificate)
      : gate_(std::move(gate)), certificate_(std::move(certificate)) {}

  grpc::Status OnCall(grpc_auth_context* connection, std::span<const grpc_metadata> headers) {
    Gate::Knock knock;
    for (const grpc_metadata& header : headers) {
      if (View(header.key) == ":path") knock.method = View(header.value);
      if (View(header.key) == "authorization") knock.authorization = View(header.value);
    }
    // A connection's calls arrive on any thread, and its properties have no lock of their own.
    std::unique_lock lock(properties_mutex_);
    auto marks = grpc_auth_context_find_properties_by_name(connection, kWrongToken);
    while (grpc_auth_property_iterator_next(&marks) != nullptr) ++knock.wrong_tokens;
    lock.unlock();

    grpc::Status status = gate_->Admit(knock, RateLimiter::Clock::now());
    if (status.error_code() == grpc::UNAUTHENTICATED && !knock.authorization.empty() &&
        knock.wrong_tokens < limits::kWrongTokensPerConnection) {
      lock.lock();
      grpc_auth_context_add_cstring_property(connection, kWrongToken, "");
    }
    return status;
  }

  grpc_ssl_certificate_config_reload_status OnHandshake(
      grpc_ssl_server_certificate_config** config) {
    const std::shared_ptr<const Certificate> current = certificate_->Get();
    // Always "new": gRPC keeps one for each socket, and does not say which is asking.
    const grpc_ssl_pem_key_cert_pair pair{current->key.c_str(), current->chain.c_str()};
    *config = grpc_ssl_server_certificate_config_create(nullptr, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

 private:
  const std::unique_ptr<Gate> gate_;
  const std::shared_ptr<Reloaded<Certificate>> certificate_;
  std::mutex properties_mutex_;
};

grpc_server_credentials* CreateTls(CallAuthorizer* authorizer) {
  const auto on_handshake = [](void* self, grpc_ssl_server_certificate_config** config) {
    return static_cast<CallAuthorizer*>(self)->OnHandshake(config);
  };
  return grpc_ssl_server_credentials_create_with_options(
      grpc_ssl_server_credentials_create_options_using_config_fetcher(
          GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, on_handshake, authorizer));
}

void ProcessCall(void* self, grpc_auth_context* connection, const grpc_metadata* headers,
                 size_t count, grpc_process_auth_metadata_done_cb done, void* call) {
  const grpc::Status status =
      static_cast<CallAuthorizer*>(self)->OnCall(connection, {headers, count});
  done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(status.error_code()),
       status.error_message().c_str());
}

class Credentials final : public grpc::ServerCredentials {
 public:
  Credentials(CallAuthorizer* authorizer, bool tls)
      : ServerCredentials(tls ? CreateTls(authorizer) : grpc_insecure_server_credentials_create()) {
    const auto destroy = [](void* self) { delete static_cast<CallAuthorizer*>(self); };
    grpc_server_credentials_set_auth_metadata_processor(c_creds(),
                                                        {ProcessCall, destroy, authorizer});
  }
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> GatedCredentials(
    std::unique_ptr<Gate> gate, std::shared_ptr<Reloaded<Certificate>> certificate) {
  const bool tls = certificate != nullptr;
  return std::make_shared<Credentials>(new CallAuthorizer(std::move(gate), std::move(certificate)),
                                       tls);
}

}  // namespace opgrid
