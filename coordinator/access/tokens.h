#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/access/roles.h"
#include "shared/base/error.h"

namespace opgrid {

/// Whoever holds one token.
struct Caller {
  /// Of the token, which itself is not kept.
  std::string digest;
  Role role = Role::kRead;

  bool operator==(const Caller&) const = default;
};

/// The tokens that a coordinator accepts.
class Tokens {
 public:
  /// Takes entries of the form ROLE TOKEN, between line ends or commas. An error gives `source`
  /// and the line, and never the line's text.
  static Expected<Tokens> Parse(std::string_view text, std::string_view source);

  /// Its time tells nothing about any token.
  std::optional<Caller> Identify(std::string_view token) const;

  size_t size() const { return callers_.size(); }
  bool operator==(const Tokens&) const = default;

 private:
  Expected<> Add(std::string_view entry);

  std::vector<Caller> callers_;
};

}  // namespace opgrid
