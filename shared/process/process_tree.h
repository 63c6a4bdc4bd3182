#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opgrid {

struct Descendant {
  pid_t pid;
  uint64_t resident_bytes;
  bool is_stopped;
};

std::vector<Descendant> ListDescendants(pid_t ancestor);

/// Resident bytes, with each shared page divided among its users.
uint64_t ShareOfMemory(pid_t pid);

/// The number after `name` in a table such as /proc/meminfo.
std::optional<uint64_t> ReadKernelFigure(const std::string& table, std::string_view name);

}  // namespace opgrid
