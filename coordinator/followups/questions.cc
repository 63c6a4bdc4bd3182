#include "coordinator/followups/questions.h"

#include <format>

#include "coordinator/followups/packer.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

Eventually<Attempt> DeriveAndRun(const v1::Derivation& request, const FollowUpContext& context,
                                 const auto& run) {
  Attempt attempt{TRY(context.answers.Derive(request))};
  if (attempt.derived.has_failure()) {
    attempt.result = MakeResult(v1::VERDICT_ERROR, attempt.derived.failure());
  } else if (attempt.derived.has_trial()) {
    attempt.result = TRY(run(attempt.derived.trial()));
  }
  return attempt;
}

Eventually<v1::Result> RunForVerdict(const Cell& cell, const std::string& trial, bool is_wrapped,
                                     const FollowUpContext& context) {
  return cell.packer == nullptr ? context.answers.Run(cell.toolchain, trial)
                                : cell.packer->Run(*cell.single_case, trial, is_wrapped);
}

Eventually<v1::Result> FollowCell(Cell& cell, std::span<const FollowUp<Cell>> follow_ups,
                                  const FollowUpContext& context) {
  cell.result = TRY(RunForVerdict(cell, cell.trial, false, context));
  for (const FollowUp<Cell> follow_up : follow_ups) TRY(follow_up(cell, context));
  return std::move(cell.result);
}

}  // namespace

Eventually<v1::Result> DecideCell(Cell cell, const FollowUpContext& context) {
  Eventually<v1::Result> result = FollowCell(cell, context.cell_follow_ups, context);
  if (!IsNotYet(result)) return result;
  const std::string given_up = context.answers.WhyGivenUp();
  return given_up.empty() ? result : MakeResult(v1::VERDICT_ERROR, given_up);
}

Eventually<Attempt> TryDerived(const std::string& toolchain, const v1::Derivation& request,
                               const FollowUpContext& context) {
  return DeriveAndRun(request, context, [&](const std::string& trial) {
    return context.answers.Run(toolchain, trial);
  });
}

Eventually<Attempt> TryOtherForm(const Cell& cell, const v1::Derivation& request,
                                 const FollowUpContext& context) {
  return DeriveAndRun(request, context, [&](const std::string& trial) {
    return RunForVerdict(cell, trial, request.has_wrapping(), context);
  });
}

void Overrule(v1::Result& result, v1::Verdict verdict, std::string_view reason) {
  result.set_verdict(verdict);
  result.set_message(std::format("{}; {}", reason, result.message()));
}

void WarnIfUnanswered(v1::Result& result, const v1::Derived& derived, std::string_view question) {
  if (!derived.is_unanswered()) return;
  result.add_warnings(std::format("opgrid could not check {}: {}", question, derived.obstacle()));
}

Eventually<v1::Derived> DeriveOrFail(const v1::Derivation& request,
                                     const FollowUpContext& context) {
  v1::Derived derived = TRY(context.answers.Derive(request));
  if (derived.has_failure()) return Failed("{}", derived.failure());
  return derived;
}

Eventually<v1::Result> RunOrFail(Cell cell, const std::string& trial,
                                 std::initializer_list<FollowUp<Cell>> follow_ups,
                                 const FollowUpContext& context) {
  cell.trial = trial;
  cell.packer = nullptr;
  v1::Result result = TRY(FollowCell(cell, follow_ups, context));
  if (result.verdict() == v1::VERDICT_ERROR) return Failed("{}", result.message());
  return result;
}

}  // namespace opgrid
