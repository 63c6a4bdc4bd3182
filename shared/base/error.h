#pragma once

#include <expected>
#include <format>
#include <string>
#include <string_view>
#include <utility>

namespace opgrid {

/// Something went wrong on our side or in what we were given. A toolchain that fails a case is a
/// result instead.
struct Error {
  enum class Kind {
    kInvalid,      ///< The request or its input is wrong, so repeating it cannot help.
    kNotFound,     ///< It names something that does not exist.
    kUnavailable,  ///< A peer is out of reach for now.
    kFull,         ///< A disk or Redis has no room. Repeating it helps once there is.
    kFailed,
  };

  Kind kind = Kind::kFailed;
  std::string message;
};

template <typename T = void>
using Expected = std::expected<T, Error>;

template <typename... Args>
std::unexpected<Error> Invalid(std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Error{Error::Kind::kInvalid, std::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> NotFound(std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Error{Error::Kind::kNotFound, std::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> Unavailable(std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Error{Error::Kind::kUnavailable, std::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> Failed(std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Error{Error::Kind::kFailed, std::format(format, std::forward<Args>(args)...)});
}

template <typename... Args>
std::unexpected<Error> Full(std::format_string<Args...> format, Args&&... args) {
  return std::unexpected(
      Error{Error::Kind::kFull, std::format(format, std::forward<Args>(args)...)});
}

/// "cannot ACTION SUBJECT: " and the text for the current errno.
std::unexpected<Error> SystemError(std::string_view action, std::string_view subject);

/// Puts `context` before the message, if there is an error.
template <typename T>
Expected<T> WithContext(std::string_view context, Expected<T> outcome) {
  if (!outcome) outcome.error().message = std::format("{}: {}", context, outcome.error().message);
  return outcome;
}

}  // namespace opgrid

/// Yields the value of an Expected, or returns its error from the enclosing function.
#define TRY(...)                                                              \
  ({                                                                          \
    auto try_outcome = (__VA_ARGS__);                                         \
    if (!try_outcome) return std::unexpected(std::move(try_outcome.error())); \
    *std::move(try_outcome);                                                  \
  })
