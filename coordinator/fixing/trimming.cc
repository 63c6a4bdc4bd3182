#include "coordinator/fixing/trimming.h"

#include <ranges>

#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {

Eventually<Revision> DropNeedlessSteps(FixContext& fix, const Revision& first, Revision last) {
  const auto is_no_worse = [&](const Revision& shorter) -> Eventually<bool> {
    if (fix.IsGood(last.whole)) {
      if (!fix.IsGood(shorter.whole)) return false;
    } else if (Works(last.whole.verdict())) {
      return Works(shorter.whole.verdict()) && !HasLessOnCpu(last.whole, shorter.whole);
    } else if (Symptom(shorter.whole) != Symptom(last.whole)) {
      return false;
    }
    return CountFailingNodes(TRY(fix.FindFailures(shorter))) <=
           CountFailingNodes(TRY(fix.FindFailures(last)));
  };
  // The step that made it good is needed.
  for (auto index = std::ssize(last.steps) - (fix.IsGood(last.whole) ? 2 : 1); index >= 0;
       --index) {
    // Until the model works, a cured culprit need not show in its verdict.
    if (!Works(last.whole.verdict()) && !last.steps[index].applied.nodes().empty()) continue;
    std::vector<KeptStep> others = last.steps;
    others.erase(others.begin() + index);
    std::vector<v1::RewriteStep> steps;
    steps.reserve(others.size());
    for (const KeptStep& kept : others) steps.push_back(kept.applied.step());
    Revised shorter = first;
    if (!steps.empty()) shorter = TRY(fix.Revise(first.model().trial(), steps));
    if (!shorter || !TRY(is_no_worse(*shorter))) continue;
    for (auto&& [step, kept] : std::views::zip(shorter->steps, others)) step.cause = kept.cause;
    last = *std::move(shorter);
  }
  return last;
}

}  // namespace opgrid
