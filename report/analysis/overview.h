#pragma once

#include <string>
#include <vector>

#include "report/analysis/advice.h"
#include "report/analysis/grid.h"

namespace opgrid {

/// The run's outcome in opgrid's own words. It holds no name that a user chose.
struct Headline {
  /// "clean", "failing" or "incomplete", as the exit status is 0, 1 or more.
  std::string status;
  /// As `status`, but "doubtful" for a clean run in which some model was not shown to work.
  std::string look;
  std::string title;
  /// What was tested, and what the title leaves out.
  std::string extent;
};

Headline HeadlineOf(const Grid& grid);

/// Cases of one operator, or whole models, that changed in the same way on one toolchain.
struct ChangeGroup {
  const v1::CellChange* first;
  size_t cells = 0;
  /// Indices into the plan's models, in order.
  std::vector<int> models;
  /// Empty unless every cell has this one.
  std::string caveat;
};

/// One comparison, retold. ChangeGroups that touch most models come first.
struct ChangeSummary {
  std::string title;
  std::vector<ChangeGroup> regressions;
  std::vector<ChangeGroup> fixes;
};

/// Since the baseline, if there is one. Then from version to version, if there are several.
std::vector<ChangeSummary> SummariseChanges(const Grid& grid);

/// "yes", "with_care", "no" or "unknown".
std::string AnswerWord(Advice::Answer answer);

}  // namespace opgrid
