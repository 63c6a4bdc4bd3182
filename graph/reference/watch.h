#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "shared/base/error.h"

namespace opgrid {

/// Lets the parent process learn which call ended this one, and keeps the next from repeating it.
class Watch {
 public:
  /// Tells nobody, and limits nothing.
  Watch() = default;

  /// `fatal` says how each call ended an earlier process.
  static Expected<Watch> Open(const std::filesystem::path& running_file,
                              std::map<std::string, std::string> fatal);

  /// `call` gives an Expected. It is left out, with a kUnavailable error, if it was fatal before.
  /// SIGPROF ends the process if it runs past the limit for one node.
  auto Run(const std::string& key, const auto& call) -> decltype(call()) {
    if (const auto end = fatal_.find(key); end != fatal_.end()) {
      return Unavailable("ONNX Runtime {}", end->second);
    }
    Announce(key);
    auto outcome = call();
    Announce("");
    return outcome;
  }

 private:
  void Announce(std::string_view key);

  std::shared_ptr<char> running_;
  std::map<std::string, std::string> fatal_;
};

}  // namespace opgrid
