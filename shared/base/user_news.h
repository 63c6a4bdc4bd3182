#pragma once

#include <string_view>

namespace opgrid {

/// A command that starts a worker sets this variable. The worker then prints what that command's
/// user should hear as lines of their own, each with this prefix.
inline constexpr const char* kUserNewsVariable = "OPGRID_TELL_USER";
inline constexpr std::string_view kUserNewsPrefix = "opgrid-news: ";

/// Such a worker has a pool of its own, whose name begins with this.
inline constexpr std::string_view kOwnWorkerPool = "local-";

}  // namespace opgrid
