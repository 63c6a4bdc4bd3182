#include "coordinator/fixing/trimming.h"

#include <ranges>
#include <utility>

#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

size_t CountWrongNodes(std::vector<FailingCase> failures) {
  std::erase_if(failures,
                [](const FailingCase& each) { return !IsFinding(each.result.verdict()); });
  return CountFailingNodes(failures);
}

}  // namespace

Eventually<Revision> DropNeedlessSteps(FixContext& fix, const Revision& first, Revision last) {
  const auto is_no_worse = [&](const Revision& shorter) -> Eventually<bool> {
    if (fix.IsGood(last.whole)) {
      if (!fix.IsGood(shorter.whole)) return false;
    } else if (Works(last.whole.verdict())) {
      return Works(shorter.whole.verdict()) && !CostsLess(last.whole, shorter.whole) &&
             CountWrongNodes(TRY(fix.FindFailures(shorter))) <=
                 CountWrongNodes(TRY(fix.FindFailures(last)));
    } else if (!shorter.model().defect().empty() || Symptom(shorter.whole) != Symptom(last.whole) ||
               IsLessWrong(last.whole, shorter.whole)) {
      return false;
    }
    return CountFailingNodes(TRY(fix.FindFailures(shorter))) <=
           CountFailingNodes(TRY(fix.FindFailures(last)));
  };
  // The step that made it good is needed.
  bool is_needed = fix.IsGood(last.whole);
  for (auto end = std::ssize(last.steps); end > 0; is_needed = false) {
    auto begin = end - 1;
    while (begin > 0 && last.steps[begin].follows) --begin;
    std::vector<KeptStep> others = last.steps;
    others.erase(others.begin() + begin, others.begin() + std::exchange(end, begin));
    if (is_needed) continue;
    // Until the model works, a cured culprit need not show in its verdict. And a step that took
    // nodes off the CPU has shown its worth, if none are left there.
    const KeptStep& head = last.steps[begin];
    if (!head.applied.nodes().empty() &&
        (!Works(last.whole.verdict()) ||
         (head.cause.verdict() == v1::VERDICT_FALLBACK && fix.IsGood(last.whole)))) {
      continue;
    }
    std::vector<v1::RewriteStep> steps;
    steps.reserve(others.size());
    for (const KeptStep& kept : others) steps.push_back(kept.applied.step());
    Revised shorter = first;
    if (!steps.empty()) shorter = TRY(fix.Revise(first.model().trial(), steps));
    if (!shorter || !TRY(is_no_worse(*shorter))) continue;
    for (auto&& [step, kept] : std::views::zip(shorter->steps, others)) {
      step.cause = kept.cause;
      step.follows = kept.follows;
    }
    last = *std::move(shorter);
  }
  return last;
}

}  // namespace opgrid
