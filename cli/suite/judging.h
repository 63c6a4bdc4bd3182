#pragma once

#include <set>
#include <string_view>

#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// How whole models are compiled and judged, from flags or from a suite.
struct JudgingOptions {
  /// 0 is the default of each precision.
  double max_error = 0;
  std::set<v1::FailOn> fail_on;
  /// For FAIL_ON_SLOWER. 0 is the default.
  double max_slowdown = 0;
  bool models_only = false;
  bool optimise = false;
};

/// `words` are separated by commas.
Expected<std::set<v1::FailOn>> ParseFailOn(std::string_view words);

/// Whether only whole models run.
Expected<bool> ParseOnly(std::string_view word);

/// A share from 0 to 1: "5%", "0.05" or "0".
Expected<double> ParseRecheck(std::string_view text);

}  // namespace opgrid
