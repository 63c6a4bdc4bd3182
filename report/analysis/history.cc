#include "report/analysis/history.h"

#include <ranges>

#include "report/analysis/comparison.h"

namespace opgrid {

History HistoryOf(const Family& family, const Subject& subject) {
  History history;
  v1::Verdict previous = v1::VERDICT_UNSPECIFIED;
  for (const v1::Column* column : family.versions) {
    const v1::Verdict verdict = history.verdicts.emplace_back(VerdictOf(*column, subject));
    if (!IsJudged(verdict)) continue;
    const Transition transition = Classify(previous, verdict);
    if (history.first_bad.empty()) {
      if (transition == Transition::kRegression) history.first_bad = column->toolchain();
    } else if (history.first_fixed.empty() && transition == Transition::kFix) {
      history.first_fixed = column->toolchain();
    }
    if (Works(verdict)) history.newest_working = column->toolchain();
    previous = verdict;
  }
  return history;
}

v1::Comparison CompareSuccessiveVersions(const v1::Report& report) {
  v1::Comparison comparison;
  const std::vector<Subject> subjects = SubjectsOf(report.plan());
  for (const Family& family : FamiliesOf(report)) {
    for (const auto& [older, newer] :
         std::views::zip(family.versions, std::views::drop(family.versions, 1))) {
      v1::Pairing& pairing = *comparison.add_pairings();
      pairing.set_old_toolchain(older->toolchain());
      pairing.set_new_toolchain(newer->toolchain());
    }
    std::vector<ComparedCell> earlier(subjects.size());
    for (const v1::Column* column : family.versions) {
      for (auto&& [subject, before] : std::views::zip(subjects, earlier)) {
        const ComparedCell after = {column->toolchain(), ResultOf(*column, subject)};
        if (before.result != nullptr) CompareCell(subject, before, after, {}, comparison);
        const bool was_judged = before.result != nullptr && IsJudged(before.result->verdict());
        if (!was_judged || IsJudged(VerdictOf(*column, subject))) before = after;
      }
    }
  }
  return comparison;
}

}  // namespace opgrid
