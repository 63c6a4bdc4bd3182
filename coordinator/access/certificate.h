#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// What a coordinator proves its name with, in PEM format.
struct Certificate {
  std::string chain;
  std::string key;
  std::chrono::sys_seconds expires;

  /// Says what is wrong with a pair, where gRPC would only fail to listen.
  static Expected<Certificate> Read(const std::filesystem::path& chain_file,
                                    const std::filesystem::path& key_file);

  bool IsFor(std::string_view host) const;

  bool operator==(const Certificate&) const = default;
};

}  // namespace opgrid
