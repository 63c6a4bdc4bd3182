#include "coordinator/survey/size_search.h"

#include <bit>
#include <ranges>
#include <set>

#include "coordinator/followups/questions.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Hardware limits are mostly powers of two, so those and their neighbours go first.
uint64_t SizeBetween(uint64_t low, uint64_t high) {
  if (const uint64_t power = std::bit_floor(high - 1); power > low) return power;
  if (std::has_single_bit(low)) return low + 1;
  return std::has_single_bit(high) ? high - 1 : low + ((high - low) / 2);
}

Eventually<> Bisect(const Setting& below, const Setting& above, const std::string& name,
                    const std::string& toolchain, const FollowUpContext& context, Probes& probes) {
  uint64_t low = std::stoull(below.value);
  uint64_t high = std::stoull(above.value);
  // A third verdict in between counts for the worse side.
  const bool is_low_better = Severity(below.seen->verdict()) < Severity(above.seen->verdict());
  const v1::Verdict better = (is_low_better ? below : above).seen->verdict();
  while (high - low > 1) {
    const uint64_t size = SizeBetween(low, high);
    v1::Derivation request;
    request.mutable_point()->set_op(below.seen->one->op());
    v1::Choice& choice = *request.mutable_point()->add_choices();
    choice.set_name(name);
    choice.set_value(std::to_string(size));
    const v1::Derived derived = TRY(context.answers.Derive(request));
    if (!derived.has_point()) return {};
    const v1::Result result = TRY(DecideCell(
        {.toolchain = toolchain, .single_case = &derived.point(), .trial = derived.trial()},
        context));
    if (!IsJudged(result.verdict())) return {};
    ((result.verdict() == better) == is_low_better ? low : high) = size;
    probes.emplace_back(derived.point(), result);
  }
  return {};
}

bool IsWorthSearching(v1::Verdict a, v1::Verdict b) {
  return a != b && (Works(a) || Works(b)) && a != v1::VERDICT_TIMEOUT && b != v1::VERDICT_TIMEOUT;
}

}  // namespace

Eventually<> SearchSizes(Observations all, const std::string& toolchain,
                         const FollowUpContext& context, Probes& probes) {
  Eventually<> outcome;
  std::set<std::string> searched;
  for (const Observation& each : all) {
    if (each.choices().size() != 1) continue;
    const v1::Choice& choice = each.choices()[0];
    if (!choice.is_size() || !searched.insert(choice.name()).second) continue;
    const std::vector<Setting> settings = ListSettings(all, choice);
    for (const auto& [below, above] : std::views::pairwise(settings)) {
      if (IsWorthSearching(below.seen->verdict(), above.seen->verdict()))
        Gather(outcome, Bisect(below, above, choice.name(), toolchain, context, probes));
    }
  }
  return outcome;
}

}  // namespace opgrid
