#include "coordinator/access/access.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "coordinator/access/gated_credentials.h"
#include "shared/base/credential_variables.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"
#include "shared/rpc/connection.h"
#include "shared/rpc/secrets.h"

namespace opgrid {
namespace {

/// Follows a file, and logs what becomes of each change. A fault at the start is returned instead.
template <typename T>
Expected<std::shared_ptr<Reloaded<T>>> Follow(const std::filesystem::path& file,
                                              typename Reloaded<T>::Loader load) {
  return Reloaded<T>::From(
      file, [file, load = std::move(load), last = std::optional<T>(),
             complaint = Complaint("keeping what " + file.native() + " held before")]() mutable {
        Expected<T> fresh = load();
        if (last && complaint.Note(fresh) && *fresh != *last) {
          spdlog::info("reloaded {}", file.native());
        }
        if (fresh) last = *fresh;
        return fresh;
      });
}

/// Null if there are none.
Expected<std::shared_ptr<Reloaded<Tokens>>> FollowTokens(const std::filesystem::path& file) {
  if (file.empty() && ReadVariable(kTokensVariable).empty()) return nullptr;
  return Follow<Tokens>(file, [file]() -> Expected<Tokens> {
    if (file.empty()) return Tokens::Parse(ReadVariable(kTokensVariable), kTokensVariable);
    return Tokens::Parse(TRY(ReadSecretFile(file)), file.native());
  });
}

}  // namespace

Expected<Access> Access::Load(const AccessOptions& options) {
  Access access{options, TRY(FollowTokens(options.tokens))};
  if (options.tls_cert.empty()) return access;
  access.certificate = TRY(Follow<Certificate>(options.tls_cert, [options] {
    return Certificate::Read(options.tls_cert, options.tls_key);
  }));
  return access;
}

Expected<> Access::CheckExposure(const std::string& address, std::string_view risk) const {
  if (IsLoopback(address) || (certificate && tokens)) return {};
  const std::string warning = std::format("anyone who can {} {} could {}",
                                          tokens ? "watch the traffic to" : "reach", address, risk);
  if (options.insecure) {
    spdlog::warn("{}", warning);
    return {};
  }
  return Invalid("{}; give {}, or add --insecure if you trust that network", warning,
                 certificate ? "--tokens"
                 : tokens    ? "--tls-cert and --tls-key"
                             : "--tls-cert, --tls-key and --tokens");
}

void WarnBeforeExpiry(const std::stop_token& stop, Reloaded<Certificate>& certificate) {
  constexpr std::chrono::days kNotice{30};
  do {
    const std::chrono::sys_seconds expires = certificate.Get()->expires;
    if (expires - std::chrono::system_clock::now() > kNotice) continue;
    spdlog::warn("{}",
                 std::format("the TLS certificate expires on {:%F} at {:%R} UTC; replace its files",
                             expires, expires));
  } while (SleepFor(std::chrono::days(1), stop));
}

Expected<std::shared_ptr<grpc::ServerCredentials>> GuardApi(const std::string& address,
                                                            const Access& access) {
  TRY(WithContext("--listen", CheckAddress(address)));
  QuietenGrpc();
  TRY(access.CheckExposure(address, "read models and forge results"));
  return GatedCredentials(std::make_unique<Gate>(access.tokens, access.options.calls_per_second),
                          access.certificate);
}

}  // namespace opgrid
