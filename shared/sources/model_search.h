#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

struct FoundModel {
  /// Absolute.
  std::filesystem::path file;
  /// How many of the path's last parts make the name.
  ptrdiff_t parts = 1;
  /// The name shows bytes that are not UTF-8 as \xE9, since only those tell it from another.
  bool shows_bytes = false;

  std::string Name() const;
};

/// What a search has passed over, though it may be or hold a model. Each is "PATH: REASON".
using Skipped = std::set<std::string>;

/// The file itself, whether or not it exists, or the .onnx files under a folder.
Expected<std::vector<FoundModel>> FindModels(const std::filesystem::path& path, Skipped& skipped);

/// As FindModels, for a path or glob that starts from `folder`. It fails if nothing matches. Models
/// inside the folder are named by their path from it.
Expected<std::vector<FoundModel>> MatchModels(const std::filesystem::path& folder,
                                              const std::filesystem::path& pattern,
                                              Skipped& skipped);

/// Drops repeats, and lengthens the names that collide.
Expected<std::vector<FoundModel>> NameModels(const std::vector<FoundModel>& models);

}  // namespace opgrid
