#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/comparison.pb.h"
#include "opgrid/v1/run.pb.h"
#include "report/analysis/cells.h"
#include "report/analysis/families.h"

namespace opgrid {

/// A case or whole model over a family's versions. Versions that could not judge it are passed
/// over. Each string is a toolchain's id, and empty if there is no such version.
struct History {
  /// One for each version, oldest first.
  std::vector<v1::Verdict> verdicts;
  /// The first with a finding, or with a fallback after a pass. It may be the oldest.
  std::string first_bad;
  /// The first after `first_bad` that brought a fix.
  std::string first_fixed;
  /// The newest on which it passes or falls back.
  std::string newest_working;
};

History HistoryOf(const Family& family, const Subject& subject);

/// What each version broke, fixed or changed, against the nearest older one that judged the cell,
/// or else the one before it.
/// It has no pairings unless some family has two versions.
v1::Comparison CompareSuccessiveVersions(const v1::Report& report);

}  // namespace opgrid
