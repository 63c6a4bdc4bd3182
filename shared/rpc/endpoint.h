#pragma once

#include <filesystem>
#include <string>

namespace opgrid {

/// A coordinator, and the flags that say how to reach it. The environment fills in what is empty.
struct Endpoint {
  /// HOST:PORT, or unix:PATH. To a command, empty means the local farm.
  std::string address;
  std::filesystem::path token_file;
  /// The certificates that vouch for the coordinator's.
  std::filesystem::path tls_ca;
  /// Lets a token leave the machine unencrypted.
  bool insecure = false;
};

}  // namespace opgrid
