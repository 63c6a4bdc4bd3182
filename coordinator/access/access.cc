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

Expected<> CheckExposure(const std::string& address, bool has_tls, bool has_tokens, bool insecure) {
  if (IsLoopback(address) || (has_tls && has_tokens)) return {};
  const std::string risk = std::format("anyone who can {} {} could read models and forge results",
                                       has_tokens ? "watch the traffic to" : "reach", address);
  if (insecure) {
    spdlog::warn("{}", risk);
    return {};
  }
  return Invalid("{}; give {}, or add --insecure if you trust that network", risk,
                 has_tls      ? "--tokens"
                 : has_tokens ? "--tls-cert and --tls-key"
                              : "--tls-cert, --tls-key and --tokens");
}

}  // namespace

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

Expected<GuardedAddress> GuardAddress(const std::string& address, const AccessOptions& options) {
  TRY(WithContext("--listen", CheckAddress(address)));
  QuietenGrpc();
  auto tokens = TRY(FollowTokens(options.tokens));
  std::shared_ptr<Reloaded<Certificate>> certificate;
  if (!options.tls_cert.empty()) {
    certificate = TRY(Follow<Certificate>(options.tls_cert, [options] {
      return Certificate::Read(options.tls_cert, options.tls_key);
    }));
  }
  TRY(CheckExposure(address, certificate != nullptr, tokens != nullptr, options.insecure));
  auto gate = std::make_unique<Gate>(std::move(tokens), options.calls_per_second);
  return GuardedAddress{GatedCredentials(std::move(gate), certificate), certificate};
}

}  // namespace opgrid
