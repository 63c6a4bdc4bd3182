#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

namespace opgrid {

struct Descendant {
  pid_t pid;
  uint64_t resident_bytes;
};

std::vector<Descendant> ListDescendants(pid_t ancestor);

}  // namespace opgrid
