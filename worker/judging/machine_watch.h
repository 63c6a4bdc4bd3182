#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace opgrid {

/// Finds the shortages that a tool suffers without a word, by measuring the machine.
class MachineWatch {
 public:
  /// Create it before the tool starts. `folder` is where the tool writes.
  explicit MachineWatch(std::filesystem::path folder);

  /// What has run short, or nothing. Call it before the tool's files are removed.
  std::string FindShortage() const;

 private:
  const std::filesystem::path folder_;
  const uint64_t refusals_before_;
};

}  // namespace opgrid
