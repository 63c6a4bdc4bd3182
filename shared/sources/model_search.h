#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "shared/base/error.h"

namespace opgrid {

struct FoundModel {
  /// Absolute.
  std::filesystem::path file;
  /// How many of the path's last parts make the name.
  ptrdiff_t parts = 1;

  std::string Name() const;
};

/// The file itself, whether or not it exists, or the .onnx files under a folder.
Expected<std::vector<FoundModel>> FindModels(const std::filesystem::path& path);

/// As FindModels, for a path or glob that starts from `folder`. It fails if nothing matches. Models
/// inside the folder are named by their path from it.
Expected<std::vector<FoundModel>> MatchModels(const std::filesystem::path& folder,
                                              const std::filesystem::path& pattern);

/// Drops repeats, and lengthens the names that collide.
Expected<std::vector<FoundModel>> NameModels(const std::vector<FoundModel>& models);

}  // namespace opgrid
