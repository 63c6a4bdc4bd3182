#include "shared/rpc/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <re2/re2.h>

#include "shared/rpc/call.h"

namespace opgrid {

Expected<> CheckAddress(const std::string& address) {
  static const RE2 pattern(R"(unix:.+|[^/\s]+:\d{1,5})");
  if (RE2::FullMatch(address, pattern)) return {};
  return Invalid("'{}' is not an address of the form HOST:PORT", address);
}

Connection Connect(const std::string& address) {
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
  return {address,
          grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments)};
}

grpc::Status ToStatus(const Expected<>& outcome) {
  if (outcome) return grpc::Status::OK;
  const auto& [kind, message] = outcome.error();
  switch (kind) {
    case Error::Kind::kInvalid:
      return {grpc::INVALID_ARGUMENT, message};
    case Error::Kind::kNotFound:
      return {grpc::NOT_FOUND, message};
    case Error::Kind::kUnavailable:
      return {grpc::UNAVAILABLE, message};
    case Error::Kind::kFull:
      // Not RESOURCE_EXHAUSTED, which gRPC itself gives for a message that will never fit.
      return {grpc::FAILED_PRECONDITION, message};
    case Error::Kind::kFailed:
      return {grpc::INTERNAL, message};
  }
  std::unreachable();
}

Expected<> FromStatus(const grpc::Status& status, const Connection& connection) {
  switch (status.error_code()) {
    case grpc::OK:
      return {};
    case grpc::INVALID_ARGUMENT:
      return Invalid("{}", status.error_message());
    case grpc::NOT_FOUND:
      return NotFound("{}", status.error_message());
    case grpc::FAILED_PRECONDITION:
      return Full("the coordinator has no room: {}", status.error_message());
    case grpc::UNAVAILABLE:
    case grpc::DEADLINE_EXCEEDED:
    case grpc::CANCELLED:
      return Unavailable("the coordinator at {} is unavailable: {}", connection.address,
                         status.error_message());
    default:
      return Failed("the coordinator at {} failed: {}", connection.address, status.error_message());
  }
}

}  // namespace opgrid
