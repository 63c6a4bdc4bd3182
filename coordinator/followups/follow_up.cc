#include "coordinator/followups/follow_up.h"

#include <array>

#include "coordinator/followups/packer.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr auto kFollowUps = std::to_array<FollowUp>({
    ExcuseInvalidModel,
    ConvertVersion,
    WrapInContext,
    TryAmongNeighbours,
    ExcuseRounding,
    SeekSecondOpinion,
});

std::optional<Attempt> DeriveAndAsk(const v1::Derivation& request, const FollowUpContext& context,
                                    const auto& ask) {
  const std::optional<v1::Derived> derived = context.derivations.Ask(request);
  if (!derived) return std::nullopt;
  if (derived->has_failure()) {
    return Attempt{*derived, MakeResult(v1::VERDICT_ERROR, derived->failure())};
  }
  if (!derived->has_trial()) return Attempt{*derived};
  return ask(derived->trial()).transform([&](v1::Result result) {
    return Attempt{*derived, std::move(result)};
  });
}

std::optional<v1::Result> AskForVerdict(const Cell& cell, const std::string& trial, bool is_wrapped,
                                        const FollowUpContext& context) {
  return cell.packer == nullptr ? context.replay.Ask(cell.toolchain, trial)
                                : cell.packer->Ask(*cell.single_case, trial, is_wrapped);
}

}  // namespace

std::optional<Attempt> AskDerived(const std::string& toolchain, const v1::Derivation& request,
                                  const FollowUpContext& context) {
  return DeriveAndAsk(request, context, [&](const std::string& trial) {
    return context.replay.Ask(toolchain, trial);
  });
}

std::optional<Attempt> AskOtherForm(const Cell& cell, const v1::Derivation& request,
                                    const FollowUpContext& context) {
  return DeriveAndAsk(request, context, [&](const std::string& trial) {
    return AskForVerdict(cell, trial, request.has_wrapping(), context);
  });
}

void Overrule(v1::Result& result, v1::Verdict verdict, std::string_view reason) {
  result.set_verdict(verdict);
  result.set_message(std::format("{}; {}", reason, result.message()));
}

Expected<std::optional<v1::Result>> Conclude(Cell cell, const FollowUpContext& context) {
  std::optional<v1::Result> first = AskForVerdict(cell, cell.trial, false, context);
  if (!first) return std::nullopt;
  cell.result = *std::move(first);
  for (const FollowUp follow_up : kFollowUps) {
    if (TRY(follow_up(cell, context)) == Standing::kWaiting) return context.replay.Unanswered();
  }
  return std::move(cell.result);
}

}  // namespace opgrid
