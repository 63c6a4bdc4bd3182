#include "coordinator/survey/size_search.h"

#include <bit>
#include <ranges>
#include <set>
#include <vector>

#include "coordinator/followups/questions.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// For one gap between two cases. Halving one edge takes 16 at most.
constexpr size_t kMostProbes = 32;

/// Hardware limits are mostly powers of two, so those and their neighbours go first.
uint64_t SizeBetween(uint64_t low, uint64_t high) {
  if (const uint64_t power = std::bit_floor(high - 1); power > low) return power;
  if (std::has_single_bit(low)) return low + 1;
  return std::has_single_bit(high) ? high - 1 : low + ((high - low) / 2);
}

bool IsWorthSearching(v1::Verdict a, v1::Verdict b) {
  return a != b && (Works(a) || Works(b)) && a != v1::VERDICT_TIMEOUT && b != v1::VERDICT_TIMEOUT;
}

struct TestedSize {
  uint64_t size;
  v1::Verdict verdict;
};

/// `point` has one choice. A third verdict between the two sizes has two edges to find.
Eventually<> Bisect(v1::SurveyPoint point, TestedSize below, TestedSize above,
                    const std::string& toolchain, const FollowUpContext& context, Probes& probes) {
  std::vector<std::pair<TestedSize, TestedSize>> gaps = {{below, above}};
  for (size_t left = kMostProbes; left > 0 && !gaps.empty();) {
    const auto [low, high] = gaps.back();
    gaps.pop_back();
    if (high.size - low.size < 2 || !IsWorthSearching(low.verdict, high.verdict)) continue;
    --left;
    const uint64_t size = SizeBetween(low.size, high.size);
    point.mutable_choices(0)->set_value(std::to_string(size));
    v1::Derivation request;
    *request.mutable_point() = point;
    const v1::Derived derived = TRY(context.answers.Derive(request));
    if (!derived.has_point()) continue;
    const v1::Result result = TRY(DecideCell(
        {.toolchain = toolchain, .single_case = &derived.point(), .trial = derived.trial()},
        context));
    if (!IsJudged(result.verdict())) continue;
    probes.emplace_back(derived.point(), result);
    const TestedSize middle{size, result.verdict()};
    gaps.insert(gaps.end(), {{middle, high}, {low, middle}});
  }
  return {};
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
    v1::SurveyPoint point;
    point.set_op(each.one->op());
    point.add_choices()->set_name(choice.name());
    const auto tested = [](const Setting& setting) {
      return TestedSize{std::stoull(setting.value), setting.seen->verdict()};
    };
    for (const auto& [below, above] : std::views::pairwise(settings))
      Gather(outcome, Bisect(point, tested(below), tested(above), toolchain, context, probes));
  }
  return outcome;
}

}  // namespace opgrid
