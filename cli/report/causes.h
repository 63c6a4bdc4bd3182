#pragma once

#include <string>
#include <vector>

#include "cli/report/contrast.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// Cases of one operator that get the same verdict for the same reason. It points into a report.
struct Cause {
  std::vector<std::string> toolchains;
  /// Of the first case.
  const v1::Result* result;
  Cases cases;
  /// The operator's cases that work on these toolchains.
  Cases passing;
};

/// Every verdict but `pass` and `error`: findings first, then the causes with most cases.
std::vector<Cause> GroupByCause(const v1::Report& report);

}  // namespace opgrid
