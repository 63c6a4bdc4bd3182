#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// What is left of a result without the particulars of its case. Equal texts are one cause.
std::string ReasonOf(const v1::Result& result);

/// One thing to fix in a toolchain. It points into a report.
struct Blocker {
  /// Cases of one operator that fail for one reason. Empty for a whole model that fails for a
  /// reason of its own.
  std::vector<const v1::Case*> cases;
  /// Of the first case, or of the whole model.
  const v1::Result* result = nullptr;
  /// The models that have it and do not work.
  std::vector<std::string> blocks;
  /// Those of them that have no other blocker.
  std::vector<std::string> unblocks;
};

/// Every finding of the column, by the models that fixing it would unblock, then by those that it
/// blocks, then by its cases.
std::vector<Blocker> RankFindings(const v1::Plan& plan, const v1::Column& column);

}  // namespace opgrid
