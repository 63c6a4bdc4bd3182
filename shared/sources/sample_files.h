#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

#include "shared/base/error.h"
#include "shared/models/limits.h"
#include "shared/sources/sources.h"

namespace opgrid {

/// Lists the samples of a file or a folder, and adds their files to `sources`.
Expected<v1::SampleFiles> ListSampleFiles(const std::filesystem::path& path, Sources& sources);

/// As many as the limit allows, evenly spread.
template <typename Item>
std::vector<Item> ChooseSamples(const std::vector<Item>& all) {
  const size_t count = std::min(all.size(), limits::kSamples);
  std::vector<Item> chosen;
  chosen.reserve(count);
  for (size_t at = 0; at < count; ++at) chosen.push_back(all[at * all.size() / count]);
  return chosen;
}

}  // namespace opgrid
