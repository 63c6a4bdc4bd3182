#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/contrast.h"

namespace opgrid {

/// Cases of one operator that get the same verdict for the same reason. It points into a report.
struct Cause {
  std::vector<std::string> toolchains;
  /// Of the first case.
  const v1::Result* result;
  Cases cases;
  /// The operator's cases that pass on these toolchains.
  Cases passing;
  /// How many models it alone keeps from working, on the toolchain where that is most.
  size_t unblocks = 0;
};

/// Every verdict but `pass` and `error`: findings first, by the models that they alone block, then
/// by their cases. A survey has its limits instead.
std::vector<Cause> GroupByCause(const v1::Report& report, bool with_only_alone);

}  // namespace opgrid
