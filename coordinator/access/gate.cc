#include "coordinator/access/gate.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <spdlog/spdlog.h>

#include "coordinator/access/limits.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

/// The caller chooses the path, so it may hold anything.
std::string ShortName(std::string_view method) {
  return Shorten(Printable(method.substr(method.rfind('/') + 1)), 40);
}

std::string_view BearerToken(std::string_view authorization) {
  constexpr std::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return {};
  return absl::StripAsciiWhitespace(authorization.substr(kScheme.size()));
}

}  // namespace

grpc::Status Gate::Admit(const Knock& knock, RateLimiter::Clock::time_point now) {
  if (IsPublic(knock.method)) return grpc::Status::OK;
  if (!tokens_) return Authorize({.role = Role::kAdmin}, knock.method, now);

  const auto turn_away = [&](const std::string& reason) {
    return Refuse(grpc::UNAUTHENTICATED, knock.method, reason, now);
  };
  if (knock.authorization.empty()) {
    return turn_away("a token is needed; set OPGRID_TOKEN or give --token-file");
  }
  // Before the token is looked at, or a guess would still be answered.
  if (knock.wrong_tokens >= limits::kWrongTokensPerConnection) {
    return turn_away("this connection has presented too many wrong tokens");
  }
  const std::optional<Caller> caller = tokens_->Get()->Identify(BearerToken(knock.authorization));
  return caller ? Authorize(*caller, knock.method, now) : turn_away("the token is not known");
}

grpc::Status Gate::Authorize(const Caller& caller, std::string_view method,
                             RateLimiter::Clock::time_point now) {
  if (!MayCall(Role::kAdmin, method)) {
    return {grpc::UNIMPLEMENTED, std::format("this version has no call {}", ShortName(method))};
  }
  if (!MayCall(caller.role, method)) {
    return Refuse(grpc::PERMISSION_DENIED, method,
                  std::format("a token with the role '{}' may not call {}", NameOf(caller.role),
                              ShortName(method)),
                  now);
  }
  const int64_t rate = calls_per_second_ *
                       (caller.role == Role::kWorker || !tokens_ ? limits::kWorkerCallsFactor : 1);
  if (calls_.Admit(caller.digest, rate, now)) return grpc::Status::OK;
  return Refuse(grpc::RESOURCE_EXHAUSTED, method,
                std::format("this {} token is past its limit of {} a second", NameOf(caller.role),
                            Count(rate, "call")),
                now);
}

grpc::Status Gate::Refuse(grpc::StatusCode code, std::string_view method, const std::string& reason,
                          RateLimiter::Clock::time_point now) {
  // Strangers must not be able to fill the log.
  if (log_lines_.Admit({}, 1, now)) spdlog::warn("refused {}: {}", ShortName(method), reason);
  return {code, reason};
}

}  // namespace opgrid
