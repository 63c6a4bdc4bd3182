#include "coordinator/access/tokens.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <openssl/crypto.h>

#include "shared/base/digest.h"
#include "shared/rpc/secrets.h"

namespace opgrid {

Expected<Tokens> Tokens::Parse(std::string_view text, std::string_view source) {
  Tokens tokens;
  for (const auto& [number, line] : SignificantLines(text)) {
    for (const std::string_view entry : absl::StrSplit(line, ',', absl::SkipWhitespace())) {
      TRY(WithContext(std::format("{}:{}", source, number), tokens.Add(entry)));
    }
  }
  if (tokens.callers_.empty()) return Invalid("{} holds no token", source);
  return tokens;
}

Expected<> Tokens::Add(std::string_view entry) {
  const std::vector<std::string_view> words =
      absl::StrSplit(entry, absl::ByAnyChar(" \t:"), absl::SkipEmpty());
  if (words.size() != 2) return Invalid("expected ROLE TOKEN; a comment starts with #");
  const std::optional<Role> role = ParseRole(absl::AsciiStrToLower(words[0]));
  if (!role) return Invalid("the first word must be read, submit, worker or admin");
  TRY(CheckToken(words[1]));
  if (Identify(words[1])) return Invalid("this token is listed already; each has one role");
  callers_.push_back({DigestOf(words[1]), *role});
  return {};
}

std::optional<Caller> Tokens::Identify(std::string_view token) const {
  // Digests have one length, whatever the tokens' own.
  const std::string digest = DigestOf(token);
  const Caller* found = nullptr;
  for (const Caller& caller : callers_) {
    if (CRYPTO_memcmp(caller.digest.data(), digest.data(), digest.size()) == 0) found = &caller;
  }
  return found == nullptr ? std::nullopt : std::optional(*found);
}

}  // namespace opgrid
