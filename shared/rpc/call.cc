#include "shared/rpc/call.h"

#include <re2/re2.h>

#include <utility>

namespace opgrid {
namespace {

/// gRPC calls every failure to connect UNAVAILABLE, also those that no retry can mend.
Expected<> CheckHandshake(const std::string& failure, const Connection& connection) {
  static const RE2 untrusted("(?i)certificate.verify.failed");
  static const RE2 other_name("(?i)not in peer certificate|hostname verification");
  static const RE2 not_tls("(?i)wrong.version.number|packet.length.too.long");
  static const RE2 hung_up(
      "(?i)failed to connect.*(socket closed|reset by peer|end of tcp stream)");
  const std::string& address = connection.address;
  if (!connection.uses_tls) {
    if (!RE2::PartialMatch(failure, hung_up) || !OffersTls(address)) return {};
    return Invalid("the coordinator at {} needs TLS: give --tls-ca and a token", address);
  }
  if (RE2::PartialMatch(failure, untrusted)) {
    return Invalid(
        "the certificate of {} has expired, or no CA that is trusted here signed it; name its CA "
        "with --tls-ca",
        address);
  }
  if (RE2::PartialMatch(failure, other_name)) {
    return Invalid("the certificate of {} was issued for another host name", address);
  }
  if (RE2::PartialMatch(failure, not_tls)) {
    return Invalid("the coordinator at {} has no TLS; add --insecure if you trust the network",
                   address);
  }
  return {};
}

}  // namespace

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
  const std::string message = status.error_message();
  switch (status.error_code()) {
    case grpc::OK:
      return {};
    case grpc::INVALID_ARGUMENT:
      return Invalid("{}", message);
    case grpc::NOT_FOUND:
      return NotFound("{}", message);
    case grpc::FAILED_PRECONDITION:
      return Full("the coordinator has no room: {}", message);
    case grpc::RESOURCE_EXHAUSTED:
      // A request that is too large stays so. A rate, or a server out of threads, passes.
      if (!message.contains("larger than max")) break;
      [[fallthrough]];
    case grpc::UNAUTHENTICATED:
    case grpc::PERMISSION_DENIED:
      return Invalid("the coordinator at {} refused: {}", connection.address, message);
    case grpc::UNAVAILABLE:
      TRY(CheckHandshake(message, connection));
      break;
    case grpc::DEADLINE_EXCEEDED:
    case grpc::CANCELLED:
      break;
    default:
      return Failed("the coordinator at {} failed: {}", connection.address, message);
  }
  return Unavailable("the coordinator at {} is unavailable: {}", connection.address, message);
}

}  // namespace opgrid
