#pragma once

#include <optional>
#include <string_view>

namespace opgrid {

enum class Role { kRead, kSubmit, kWorker, kAdmin };

std::string_view NameOf(Role role);
std::optional<Role> ParseRole(std::string_view name);

// A method is a gRPC path, such as /opgrid.v1.RunService/Submit.

/// Stands for every page.
inline constexpr std::string_view kPagesMethod = "/pages";

/// Whether it needs no token.
bool IsPublic(std::string_view method);

/// A method that the table lacks is closed to every role.
bool MayCall(Role role, std::string_view method);

}  // namespace opgrid
