#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/suite/judging.h"
#include "shared/base/error.h"
#include "shared/sources/input_flags.h"
#include "shared/sources/model_search.h"

namespace opgrid {

/// A suite file, with its globs matched. Each `place` is "FILE:LINE: KEY", for messages.
struct Suite {
  struct Option {
    std::string place;
    TypedOption typed;
  };

  struct Variant {
    std::string place;
    std::string name;
    std::vector<Option> options;
  };

  /// One item of `models`.
  struct Entry {
    std::vector<FoundModel> models;
    std::vector<Option> options;
    std::vector<Variant> variants;
  };

  struct Toolchain {
    std::string place;
    /// As -t would take it.
    std::string argument;
  };

  std::string name;
  /// Where its paths start.
  std::filesystem::path folder;
  std::vector<Entry> entries;
  std::vector<Toolchain> toolchains;
  std::optional<v1::SurveyRequest> survey;
  JudgingOptions judging;
  std::filesystem::path save_outputs;
  double recheck = 0;
  Skipped skipped;
};

Expected<Suite> LoadSuite(const std::filesystem::path& file);

}  // namespace opgrid
