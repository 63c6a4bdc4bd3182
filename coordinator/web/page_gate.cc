#include "coordinator/web/page_gate.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

namespace opgrid {
namespace {

/// A browser can only ask for a name and a password. The password is then the token.
std::string AsBearer(const std::string& authorization) {
  constexpr std::string_view kScheme = "Basic ";
  std::string pair;
  if (!absl::StartsWithIgnoreCase(authorization, kScheme) ||
      !absl::Base64Unescape(authorization.substr(kScheme.size()), &pair)) {
    return authorization;
  }
  return "Bearer " + pair.substr(pair.rfind(':') + 1);
}

HttpResponse PlainText(unsigned status, std::string_view text) {
  return HttpResponse::Of(status, HttpResponse::kText, std::format("{}\n", text));
}

HttpResponse AskForToken(std::string_view reason) {
  HttpResponse response = PlainText(
      401,
      std::format("{} Give any name, and a token with the role 'read' as the password.", reason));
  response.headers["WWW-Authenticate"] = R"(Basic realm="opgrid: the password is your token")";
  return response;
}

}  // namespace

bool PageGate::IsOwnHost(const HttpRequest& request) const {
  // Another site can point its own name at this machine, but it cannot own an address.
  return request.host_is_ip_address || request.host == "localhost" ||
         hosts_.contains(request.host) ||
         (access_.certificate && access_.certificate->Get()->IsFor(request.host));
}

std::optional<HttpResponse> PageGate::Refuse(const HttpRequest& request) {
  if (!IsOwnHost(request)) {
    return PlainText(421, "This server does not know that host name. Start it with --web-url.");
  }
  // Every browser begins so, which is not worth a line in the log.
  if (access_.tokens && request.authorization.empty()) return AskForToken("A token is needed.");
  const grpc::Status status =
      gate_.Admit({kPagesMethod, AsBearer(request.authorization)}, RateLimiter::Clock::now());
  if (status.ok()) return std::nullopt;
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED)
    return PlainText(429, status.error_message());
  // After a 403, a browser would keep the token and never ask for another.
  return AskForToken(status.error_code() == grpc::PERMISSION_DENIED
                         ? "A worker's token cannot read pages."
                         : "The token is not known.");
}

}  // namespace opgrid
