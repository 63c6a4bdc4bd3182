#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/comparison.pb.h"
#include "opgrid/v1/run.pb.h"
#include "report/analysis/cells.h"
#include "shared/base/error.h"

namespace opgrid {

enum class Transition { kNone, kRegression, kFix, kChanged };

/// An unset verdict is a cell that its report lacks.
Transition Classify(v1::Verdict before, v1::Verdict after);

/// One side of a comparison of two cells. The result is null if the cell is empty.
struct ComparedCell {
  std::string toolchain;
  const v1::Result* result = nullptr;
};

/// What else than the toolchain differs between two cells.
struct Doubts {
  std::string caveat;
  /// They were judged by different rules or bounds.
  bool other_rules = false;
  /// The baseline is a survey without this case, so a finding is no regression.
  bool is_new_to_survey = false;
};

/// Adds the cell to the lists that it belongs in, if any.
void CompareCell(const Subject& subject, const ComparedCell& before, const ComparedCell& after,
                 const Doubts& doubts, v1::Comparison& comparison);

/// For an entry of `changed`: it is a finding on a cell that the old side could not judge.
bool MayHideRegression(const v1::CellChange& change);

/// Those of cells, and the new limits.
size_t CountRegressions(const v1::Comparison& comparison);

/// Refuses a run that did not finish: the cells that it never reached would hide regressions.
Expected<> CheckBaseline(const v1::Run& run);

/// Each of the report's toolchains with its partner. See PartnerOf.
std::vector<v1::Pairing> PairToolchains(const v1::Report& baseline, const v1::Report& report);

v1::Comparison Compare(const v1::Report& baseline, const v1::Report& report);

/// The two reports may be one. Toolchains that no pairing names are left out.
v1::Comparison Compare(const v1::Report& baseline, const v1::Report& report,
                       const std::vector<v1::Pairing>& pairings);

}  // namespace opgrid
