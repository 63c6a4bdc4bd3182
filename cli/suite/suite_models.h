#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cli/suite/suite.h"
#include "shared/base/error.h"
#include "shared/sources/sources.h"

namespace opgrid {

struct SuiteSources {
  /// Sharding refuses an option by its flag. This puts its place in the suite first.
  std::string Locate(const std::string& refusal) const;

  Sources sources;
  /// By the start of such a refusal: "a.onnx: --shape x: ".
  std::map<std::string, std::string> places;
  /// By the model's name: its path and its input options, as a command line would give them.
  std::map<std::string, std::vector<std::string>> arguments;
};

/// As CollectSources, for the suite's models and those of `paths` together. A model gets the
/// options of every entry that matches it. With variants, it is listed once for each, as
/// NAME+VARIANT.
Expected<SuiteSources> CollectSuiteSources(const Suite& suite,
                                           const std::vector<std::filesystem::path>& paths,
                                           const InputFlags& flags,
                                           const std::filesystem::path& scratch);

}  // namespace opgrid
