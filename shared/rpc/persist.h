#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

#include "shared/base/error.h"
#include "shared/rpc/connection.h"

namespace opgrid {

/// Decides how long one call of a command is repeated, and tells the user on standard error.
class Patience {
 public:
  /// Enough for a coordinator or its Redis to be restarted.
  static constexpr std::chrono::minutes kLongest{2};
  /// For a coordinator that this process has never reached, whose address may well be wrong, and
  /// for a user who has pressed Ctrl-C.
  static constexpr std::chrono::seconds kShortest{4};

  explicit Patience(const Connection& connection) : connection_(connection) {}

  /// Pauses and returns true if the call that failed so should be made again.
  bool SitOut(const Error& error, const std::stop_token& stop);
  void End() const;

 private:
  const Connection& connection_;
  std::optional<std::chrono::steady_clock::time_point> began_;
  bool is_announced_ = false;
};

/// Repeats `call` while the coordinator or its Redis is away. It must be safe to repeat.
template <typename Call>
auto Persist(const Connection& connection, const std::stop_token& stop, const Call& call)
    -> decltype(call()) {
  Patience patience(connection);
  auto outcome = call();
  while (!outcome && patience.SitOut(outcome.error(), stop)) {
    if (connection.check_alive) TRY(connection.check_alive());
    outcome = call();
  }
  if (outcome) patience.End();
  return outcome;
}

}  // namespace opgrid
