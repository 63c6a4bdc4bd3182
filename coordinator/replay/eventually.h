#pragma once

#include <expected>
#include <optional>
#include <utility>

#include "shared/base/error.h"

namespace opgrid {

/// Why a question about a run has no answer: it is not there yet, or something failed.
struct NoAnswer {
  NoAnswer() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): TRY passes an Expected's error on through it.
  NoAnswer(Error error) : failure(std::move(error)) {}

  /// Unset if the answer only waits for a job or for a derived trial.
  std::optional<Error> failure;
};

/// TRY works on it, so code that waits reads like code that does not.
template <typename T = void>
using Eventually = std::expected<T, NoAnswer>;

inline std::unexpected<NoAnswer> NotYet() { return std::unexpected(NoAnswer()); }

template <typename T>
bool IsNotYet(const Eventually<T>& answer) {
  return !answer && !answer.error().failure;
}

/// Whether the answer is there. Only a failure is an error.
template <typename T>
Expected<bool> IsReady(const Eventually<T>& answer) {
  if (!answer && answer.error().failure) return std::unexpected(*answer.error().failure);
  return answer.has_value();
}

/// For questions that are all asked before any is waited for, so that their jobs run side by side.
/// `all` becomes "not yet" if any answer is, and otherwise the first failure.
template <typename T>
void Gather(Eventually<>& all, const Eventually<T>& answer) {
  if (!answer && (all || IsNotYet(answer))) all = std::unexpected(answer.error());
}

}  // namespace opgrid
