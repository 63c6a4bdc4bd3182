#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "shared/base/error.h"
#include "worker/fingerprint/ingredients.h"

namespace opgrid {

/// What an earlier worker on this machine knew of a toolchain when that passed its control. It
/// spares the next one from reading files whose stamps are the same.
class ToolchainRecord {
 public:
  /// A file that is missing or damaged is an empty record.
  explicit ToolchainRecord(std::filesystem::path file);

  const std::string& fingerprint() const { return fingerprint_; }
  /// Empty for a file that it does not know with this stamp.
  std::string Recall(const std::filesystem::path& path, const std::string& stamp) const;

  Expected<> Keep(const std::string& fingerprint, const Ingredients& ingredients) const;
  void Remove() const;

 private:
  std::filesystem::path file_;
  std::string fingerprint_;
  /// By the digest of path and stamp.
  std::map<std::string, std::string> digests_;
};

}  // namespace opgrid
