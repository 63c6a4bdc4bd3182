#include "coordinator/survey/limits.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "coordinator/survey/limit_wording.h"
#include "shared/base/text.h"
#include "shared/results/shortage.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Wrong values under one condition in this many operators are taken for one fault.
constexpr size_t kOperatorsOfACommonCause = 3;

bool HasOwnWords(v1::Verdict verdict) {
  return verdict == v1::VERDICT_UNSUPPORTED || verdict == v1::VERDICT_CRASH;
}

/// Equal for failures that look alike.
std::string FaultOf(v1::Verdict verdict, const std::string& message) {
  if (!HasOwnWords(verdict)) return WordFor(verdict);
  return std::format("{} {}", WordFor(verdict), WithoutShapes(message));
}

std::string FaultOf(const Observation& seen) {
  return FaultOf(seen.verdict(), seen.result->message());
}

/// A refusal's words often repeat the node, so only crashes must have the same.
bool Explains(const Observation& simpler, const Observation& seen) {
  const bool is_part = !simpler.IsNodeTest() && &simpler != &seen &&
                       std::ranges::all_of(simpler.choices(),
                                           [&](const v1::Choice& each) { return seen.Has(each); });
  return is_part && simpler.verdict() == seen.verdict() &&
         (seen.verdict() != v1::VERDICT_CRASH || FaultOf(simpler) == FaultOf(seen));
}

/// Equal for the roots of one group.
std::string ShapeOfRoot(const Observation& seen) {
  std::string shape = FaultOf(seen) + (seen.IsNodeTest() ? " in a test" : "");
  for (const auto& [index, choice] : std::views::enumerate(seen.choices())) {
    const bool is_last = index + 1 == seen.choices().size();
    shape += std::format("|{}={}", choice.name(), is_last ? "" : choice.value());
  }
  return shape;
}

std::vector<FaultGroup> GroupFaults(Observations all) {
  std::vector<const Observation*> faulty;
  for (const Observation& each : all) {
    if (IsJudged(each.verdict()) && each.verdict() != v1::VERDICT_PASS) faulty.push_back(&each);
  }
  std::ranges::stable_sort(faulty, {}, [](const Observation* each) {
    return std::pair(each->IsNodeTest(), each->choices().size());
  });
  std::vector<FaultGroup> groups;
  std::map<std::string, size_t> by_shape;
  for (const Observation* seen : faulty) {
    const auto explains = [&](const Observation* root) { return Explains(*root, *seen); };
    auto group = std::ranges::find_if(
        groups, [&](const FaultGroup& each) { return std::ranges::any_of(each.roots, explains); });
    if (group == groups.end()) {
      const auto [entry, is_new] = by_shape.try_emplace(ShapeOfRoot(*seen), groups.size());
      if (is_new) groups.emplace_back();
      group = groups.begin() + static_cast<std::ptrdiff_t>(entry->second);
      group->roots.push_back(seen);
    }
    group->members.push_back(seen);
  }
  return groups;
}

v1::Limit ToLimit(const FaultGroup& group, Observations all) {
  v1::Limit limit;
  for (const Observation* member : group.members) {
    if (member->is_probe) continue;
    if (limit.cases().empty()) limit.set_message(member->result->message());
    limit.add_cases(member->one->id());
  }
  if (limit.cases().empty()) limit.set_message(group.roots.front()->result->message());
  limit.set_verdict(group.roots.front()->verdict());
  for (int index = 0; index < group.roots.front()->choices().size(); ++index) {
    v1::Condition& condition = *limit.add_when();
    for (const Observation* root : group.roots) {
      const v1::Choice& choice = root->choices()[index];
      condition.set_name(choice.name());
      if (!std::ranges::contains(condition.values(), choice.value()))
        condition.add_values(choice.value());
    }
  }
  WordLimit(group, all, limit);
  return limit;
}

v1::OperatorSupport::State StateOf(const v1::OperatorSupport& support) {
  using Support = v1::OperatorSupport;
  if (support.passed() > 0)
    return support.on_cpu() + support.failed() == 0 ? Support::STATE_WORKS : Support::STATE_LIMITED;
  if (support.on_cpu() > 0) return Support::STATE_CPU;
  return support.failed() > 0 ? Support::STATE_FAILS : Support::STATE_UNKNOWN;
}

/// "mismatch rank=1", for each value of each condition.
std::vector<std::string> ListTerms(const v1::Limit& limit) {
  std::vector<std::string> terms;
  for (const v1::Condition& condition : limit.when()) {
    for (const std::string& value : condition.values())
      terms.push_back(std::format("{} {}={}", WordFor(limit.verdict()), condition.name(), value));
  }
  return terms;
}

using OperatorsByTerm = std::map<std::string, std::set<std::string>>;

/// Nothing says what a wrong result in ONNX's own tests depends on, so it is taken for a fault that
/// the operator is known to have.
v1::Limit LikeliestTwin(const v1::OperatorSupport& support, const v1::Limit& limit) {
  if (HasOwnWords(limit.verdict()) || !limit.when().empty()) return limit;
  return *std::ranges::find(support.limits(), limit.verdict(), &v1::Limit::verdict);
}

/// Limits that share one of these have one cause.
std::vector<std::string> ListSigns(const std::string& op, const v1::Limit& limit,
                                   const OperatorsByTerm& operators) {
  if (HasOwnWords(limit.verdict())) {
    const std::string fault = absl::AsciiStrToLower(FaultOf(limit.verdict(), limit.message()));
    // Each operator that a toolchain lacks is a gap of its own.
    if (limit.verdict() == v1::VERDICT_UNSUPPORTED && limit.when().empty()) return {op + fault};
    // A short name, such as Or, may be a part of other words.
    return {fault, absl::StrReplaceAll(fault, {{absl::AsciiStrToLower(op), ""}})};
  }
  std::vector<std::string> signs;
  for (const std::string& term : ListTerms(limit)) {
    const bool is_common =
        operators.contains(term) && operators.at(term).size() >= kOperatorsOfACommonCause;
    signs.push_back(is_common ? term : op + term);
  }
  if (signs.empty()) signs.push_back(op + WordFor(limit.verdict()));
  return signs;
}

}  // namespace

v1::OperatorSupport InferSupport(Observations all) {
  v1::OperatorSupport support;
  support.set_op(all.front().one->op());
  support.set_is_pattern(all.front().one->survey().is_pattern());
  const auto count = [&](const auto& counts) {
    return std::ranges::count_if(
        all, [&](const Observation& each) { return !each.is_probe && counts(*each.result); });
  };
  support.set_probes(std::ranges::count_if(all, &Observation::is_probe));
  support.set_cases(all.size() - support.probes());
  support.set_passed(
      count([](const v1::Result& each) { return each.verdict() == v1::VERDICT_PASS; }));
  support.set_on_cpu(
      count([](const v1::Result& each) { return each.verdict() == v1::VERDICT_FALLBACK; }));
  support.set_failed(count([](const v1::Result& each) { return IsFinding(each.verdict()); }));
  support.set_unchecked(count(IsUnchecked));
  // What was never run could have shown anything.
  const bool is_cut_short = std::ranges::contains(all, v1::VERDICT_ERROR, &Observation::verdict);
  support.set_state(StateOf(support));
  // A tiny case that finds no memory is most likely a fault, though nothing proves it.
  const bool is_in_doubt = support.state() == v1::OperatorSupport::STATE_WORKS &&
                           std::ranges::any_of(all, [](const Observation& each) {
                             return SpeaksOfShortage(each.result->message());
                           });
  if (is_cut_short || is_in_doubt) support.set_state(v1::OperatorSupport::STATE_UNKNOWN);

  for (const FaultGroup& group : GroupFaults(all)) *support.add_limits() = ToLimit(group, all);
  std::ranges::stable_sort(*support.mutable_limits(), std::greater(),
                           [](const v1::Limit& limit) { return Severity(limit.verdict()); });
  return support;
}

void NumberCauses(v1::Column& column) {
  OperatorsByTerm operators;
  for (const v1::OperatorSupport& support : column.support()) {
    for (const v1::Limit& limit : support.limits()) {
      if (limit.when_size() > 1) continue;
      for (const std::string& term : ListTerms(limit)) operators[term].insert(support.op());
    }
  }
  std::vector<v1::Limit*> findings;
  // For each finding: an earlier one of its cause, or itself.
  std::vector<size_t> earlier;
  const auto first_of = [&](size_t index) {
    while (earlier[index] != index) index = earlier[index];
    return index;
  };
  std::map<std::string, size_t> first_with_sign;
  for (v1::OperatorSupport& support : *column.mutable_support()) {
    for (v1::Limit& limit : *support.mutable_limits()) {
      if (!IsFinding(limit.verdict())) continue;
      const size_t index = findings.size();
      findings.push_back(&limit);
      earlier.push_back(index);
      for (const std::string& sign :
           ListSigns(support.op(), LikeliestTwin(support, limit), operators)) {
        const size_t other = first_of(first_with_sign.try_emplace(sign, index).first->second);
        const size_t own = first_of(index);
        earlier[std::max(own, other)] = std::min(own, other);
      }
    }
  }
  uint32_t last = 0;
  for (size_t index = 0; index < findings.size(); ++index) {
    const size_t first = first_of(index);
    findings[index]->set_cause(first == index ? ++last : findings[first]->cause());
  }
}

}  // namespace opgrid
