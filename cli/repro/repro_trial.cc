#include "cli/repro/repro_trial.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

ReproTrial ReproTrialOfCase(const v1::Case& one, const v1::Result& result) {
  ReproTrial shown{.description = "one " + one.op(),
                   .trial = result.has_twin() ? result.twin().trial() : one.trial(),
                   .result = result,
                   .is_case = true,
                   .traits = {std::from_range, one.traits()}};
  if (one.survey().is_pattern()) shown.description = "the pattern " + one.op();
  if (result.via() == v1::VIA_CONVERTED) shown.description += ", in an opset that the tool takes";
  if (result.via() == v1::VIA_WRAPPED) {
    shown.description += ", with convolutions that give the accelerator work";
  }
  return shown;
}

}  // namespace

bool IsWorthReporting(const v1::Result& result) {
  return IsFinding(result.verdict()) || result.verdict() == v1::VERDICT_FALLBACK;
}

Expected<const v1::Column*> ChooseColumn(const v1::Report& report, const Subject& subject,
                                         const std::string& toolchain) {
  std::vector<const v1::Column*> failing;
  std::vector<std::string> others;
  for (const v1::Column& column : report.columns()) {
    if (!toolchain.empty() && column.toolchain() != toolchain) continue;
    const v1::Result* result = ResultOf(column, subject);
    if (result != nullptr && IsWorthReporting(*result)) failing.push_back(&column);
    others.push_back(std::format("{} on {}",
                                 result == nullptr ? "no result" : WordFor(result->verdict()),
                                 column.toolchain()));
  }
  if (failing.empty()) return Invalid("there is no fault to reproduce: {}", Join(others));
  std::ranges::stable_partition(failing,
                                [&](auto* each) { return IsFinding(VerdictOf(*each, subject)); });
  if (failing.size() > 1) {
    Say(std::format("this is for {}; -t chooses among {}", failing[0]->toolchain(),
                    Join(std::views::transform(failing, &v1::Column::toolchain))));
  }
  return failing.front();
}

ReproTrial ChooseReproTrial(const v1::Plan& plan, const v1::Column& column, const Subject& subject,
                            bool whole) {
  const v1::Result& result = *ResultOf(column, subject);
  const std::string& id = subject.is_model ? result.same_as_case() : subject.key;
  const auto one = std::ranges::find(plan.cases(), id, &v1::Case::id);
  if (!subject.is_model || (!whole && one != plan.cases().end() && column.cases().contains(id))) {
    return ReproTrialOfCase(*one, column.cases().at(id));
  }
  if (const v1::Culprit& culprit = result.culprit(); !whole && !culprit.trial().empty()) {
    return {.description =
                std::format("{} cut out of a larger model: {}", Count(culprit.ops_size(), "node"),
                            Shorten(Join(culprit.ops()), 200)),
            .trial = culprit.trial(),
            .result = culprit.result()};
  }
  return {.description = "a whole model",
          .trial = std::ranges::find(plan.models(), subject.key, &v1::Model::name)->trial(),
          .result = result};
}

}  // namespace opgrid
