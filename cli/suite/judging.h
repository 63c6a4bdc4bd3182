#pragma once

#include <set>
#include <string_view>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// How whole models are judged, from flags or from a suite.
struct JudgingOptions {
  /// 0 is the default of each precision.
  double max_error = 0;
  std::set<v1::FailOn> fail_on;
  bool models_only = false;
};

/// `words` are separated by commas.
Expected<std::set<v1::FailOn>> ParseFailOn(std::string_view words);

/// Whether only whole models run.
Expected<bool> ParseOnly(std::string_view word);

}  // namespace opgrid
