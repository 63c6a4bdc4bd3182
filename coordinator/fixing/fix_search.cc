#include "coordinator/fixing/fix_search.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// A rewrite may bring in an operator that needs a rewrite of its own, but no further.
constexpr int kDeepestCure = 1;
constexpr size_t kLongestQuote = 100;

std::string QuoteVerdict(std::string_view subject, const v1::Result& result) {
  return std::format("{} is then {}{}{}", subject, WordFor(result.verdict()),
                     result.message().empty() ? "" : ": ",
                     Shorten(Printable(result.message()), kLongestQuote));
}

/// All cases of an operator together, which usually does it. Then each alone.
std::vector<std::vector<FailingCase>> GroupFailures(const std::vector<FailingCase>& failures) {
  std::vector<std::vector<FailingCase>> groups;
  for (const FailingCase& failing : failures) {
    const auto group = std::ranges::find(groups, failing.op, [](auto& each) { return each[0].op; });
    group == groups.end() ? groups.push_back({failing}) : group->push_back(failing);
  }
  for (const FailingCase& failing : failures) groups.push_back({failing});
  return groups;
}

v1::RewriteStep MakeStep(const RewriteEntry& rewrite) {
  v1::RewriteStep step;
  step.set_rewrite(rewrite.name);
  return step;
}

}  // namespace

Eventually<> FixSearch::Run() {
  while (!TRY(context_.IsCured(current_))) {
    std::optional<Revision> next = TRY(Advance());
    if (!next) break;
    current_ = *std::move(next);
  }
  return {};
}

FixSearch::Next FixSearch::Advance() {
  const std::vector<FailingCase> failures = TRY(context_.FindFailures(current_));
  if (auto next = TRY(CureAny(current_, failures, 0))) return next;
  const v1::Result& whole = current_.whole;
  if (context_.IsGood(whole)) return std::nullopt;
  if (whole.verdict() == v1::VERDICT_INCONCLUSIVE && failures.empty()) return std::nullopt;
  if (auto next = TRY(RewriteAll(RewriteScope::kModel))) return next;
  const bool is_explained = std::ranges::any_of(
      failures, [&](const FailingCase& failing) { return FailAlike(failing.result, whole); });
  if (IsFinding(whole.verdict()) && !is_explained && !whole.flaky() && !whole.transient() &&
      whole.due_to() != v1::DUE_TO_PRECISION &&
      whole.refused_for() == v1::REFUSED_FOR_UNSPECIFIED) {
    if (auto next = TRY(CureCulprit())) return next;
  }
  return RewriteAll(RewriteScope::kInterface);
}

FixSearch::Next FixSearch::CureAny(const Revision& from, std::vector<FailingCase> failures,
                                   int depth) {
  // What stops the whole model goes first, since the others may not matter to it.
  std::ranges::stable_partition(
      failures, [&](const FailingCase& failing) { return FailAlike(failing.result, from.whole); });
  for (const std::vector<FailingCase>& group : GroupFailures(failures)) {
    for (const RewriteEntry& rewrite : kRewriteCatalog) {
      if (rewrite.scope != RewriteScope::kOperator || !rewrite.Takes(group[0].op)) continue;
      if (auto next = TRY(CureWith(rewrite, from, group, depth))) return next;
    }
  }
  return std::nullopt;
}

FixSearch::Next FixSearch::CureWith(const RewriteEntry& rewrite, const Revision& from,
                                    const std::vector<FailingCase>& group, int depth) {
  const auto key = std::pair(rewrite.name, Join(group | std::views::transform(&FailingCase::id)));
  if (!IsAllowed(rewrite) || declined_.contains(key) || failed_.contains(key)) return std::nullopt;
  v1::RewriteStep step = MakeStep(rewrite);
  for (const FailingCase& failing : group) {
    for (const v1::Node& node : failing.nodes) step.add_paths(node.path());
  }
  Revised next = TRY(Extend(from, step, group[0].result));
  auto& outcomes = next ? failed_ : declined_;
  if (next) next = TRY(Settle(from, *std::move(next), depth));
  if (next) return *std::move(next);
  outcomes.insert(key);
  for (const FailingCase& failing : group) attempts_[failing.id][rewrite.name] = next.error();
  return std::nullopt;
}

/// Decides whether a rewrite helped, after curing what it brought in.
Eventually<Revised> FixSearch::Settle(const Revision& from, Revision next, int depth) {
  const std::vector<FailingCase> before = TRY(context_.FindFailures(from));
  if (context_.IsGood(from.whole)) {
    if (!context_.IsGood(next.whole))
      return Revised(std::unexpect, QuoteVerdict("the model", next.whole));
    if (CountFailingNodes(TRY(context_.FindFailures(next))) < CountFailingNodes(before))
      return Revised(std::move(next));
    return Revised(std::unexpect, "it cures nothing");
  }
  if (Works(from.whole.verdict())) {
    if (HasLessOnCpu(next.whole, from.whole)) return Revised(std::move(next));
    return Revised(std::unexpect, Works(next.whole.verdict())
                                      ? "no less runs on the CPU"
                                      : QuoteVerdict("the model", next.whole));
  }
  while (!Works(next.whole.verdict())) {
    std::vector<FailingCase> failures = TRY(context_.FindFailures(next));
    const bool are_fewer = CountFailingNodes(failures) < CountFailingNodes(before);
    std::erase_if(failures, [&](const FailingCase& failing) {
      return std::ranges::contains(before, failing.id, &FailingCase::id);
    });
    if (failures.empty() && are_fewer) break;
    if (failures.empty()) return Revised(std::unexpect, "it cures nothing");
    std::optional<Revision> further;
    if (depth < kDeepestCure) further = TRY(CureAny(next, failures, depth + 1));
    if (!further) {
      return Revised(std::unexpect, QuoteVerdict("its " + failures[0].op, failures[0].result));
    }
    next = *std::move(further);
  }
  return Revised(std::move(next));
}

FixSearch::Next FixSearch::CureCulprit() {
  reduced_ = TRY(context_.FindCulprit(current_));
  const v1::Culprit& culprit = reduced_.culprit();
  if (culprit.ops().empty() || culprit.needs_dynamic_shapes()) return std::nullopt;
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if (rewrite.IsForWholeModel() || !IsAllowed(rewrite)) continue;
    const std::vector<int> chosen = TRY(TryOnCulprit(rewrite, culprit));
    if (chosen.empty()) continue;
    v1::RewriteStep step = MakeStep(rewrite);
    for (const int index : chosen) step.add_paths(culprit.paths(index));
    // A fault that has come twice is likely to come again, and each reduction is costly.
    step.set_everywhere(cured_culprits_.contains(Join(culprit.ops())));
    Revised next = TRY(Extend(current_, step, reduced_));
    if (!next) {
      attempts_[""][rewrite.name] = next.error();
      continue;
    }
    cured_culprits_.insert(Join(culprit.ops()));
    reduced_.Clear();
    attempts_.erase("");
    return *std::move(next);
  }
  return std::nullopt;
}

Eventually<std::vector<int>> FixSearch::TryOnCulprit(const RewriteEntry& rewrite,
                                                     const v1::Culprit& culprit) {
  const auto cures = [&](const std::vector<int>& chosen) -> Eventually<bool> {
    v1::RewriteStep step = MakeStep(rewrite);
    for (const int index : chosen) step.add_paths(std::to_string(index));
    const Revised revised = TRY(context_.Revise(culprit.trial(), {step}));
    if (revised && Works(revised->whole.verdict())) return true;
    attempts_[""].try_emplace(rewrite.name,
                              revised ? QuoteVerdict("it", revised->whole) : revised.error());
    return false;
  };
  std::vector<int> all;
  for (int index = 0; index < culprit.ops_size(); ++index) {
    if (rewrite.Takes(culprit.ops(index))) all.push_back(index);
  }
  if (all.empty() || !TRY(cures(all))) return std::vector<int>();
  // A pattern is usually matched from its last node.
  for (const int index : all | std::views::reverse) {
    if (TRY(cures({index}))) return std::vector{index};
  }
  return all;
}

/// These seldom cure a case, but let other rewrites apply. So they are kept on trust for now.
FixSearch::Next FixSearch::RewriteAll(RewriteScope scope) {
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if (rewrite.scope != scope || !IsAllowed(rewrite)) continue;
    const bool is_done = std::ranges::any_of(current_.steps, [&](const KeptStep& kept) {
      return kept.applied.step().rewrite() == rewrite.name;
    });
    if (is_done && scope == RewriteScope::kInterface) continue;
    Revised next = TRY(Extend(current_, MakeStep(rewrite), current_.whole));
    if (!next) continue;
    if (Works(current_.whole.verdict()) && !Works(next->whole.verdict())) continue;
    attempts_[""][rewrite.name] = QuoteVerdict("the model", next->whole);
    declined_.clear();
    return *std::move(next);
  }
  return std::nullopt;
}

Eventually<Revised> FixSearch::Extend(const Revision& from, const v1::RewriteStep& step,
                                      const v1::Result& cause) {
  Revised next = TRY(context_.Revise(from.model().trial(), {step}));
  if (next) {
    next->steps.back().cause = cause;
    next->steps.insert_range(next->steps.begin(), from.steps);
  }
  return next;
}

bool FixSearch::IsAllowed(const RewriteEntry& rewrite) const {
  return !std::ranges::contains(context_.request().without(), rewrite.name);
}

Eventually<std::vector<v1::Remainder>> FixSearch::ListRemainders(const Revision& revision) {
  std::vector<v1::Remainder> remainders;
  const auto add = [&](const std::string& id, const v1::Result& result) -> v1::Remainder& {
    v1::Remainder& remainder = remainders.emplace_back();
    *remainder.mutable_result() = result;
    for (const auto& [rewrite, reason] : attempts_[id]) {
      remainder.add_attempts(std::format("{}: {}", rewrite, reason));
    }
    return remainder;
  };
  bool is_explained = false;
  const std::vector<FailingCase> failures = TRY(context_.FindFailures(revision));
  for (const FailingCase& failing : failures) {
    is_explained = is_explained || Works(revision.whole.verdict()) ||
                   FailAlike(failing.result, revision.whole);
    v1::Remainder& remainder = add(failing.id, failing.result);
    for (const v1::Node& node : failing.nodes) {
      remainder.add_ops(node.op());
      remainder.add_nodes(node.name());
    }
  }
  if (!is_explained) {
    const v1::Result& whole = FailAlike(reduced_, revision.whole) ? reduced_ : revision.whole;
    v1::Remainder& remainder = add("", whole);
    *remainder.mutable_ops() = whole.culprit().ops();
    *remainder.mutable_nodes() = whole.culprit().nodes();
  }
  return remainders;
}

}  // namespace opgrid
