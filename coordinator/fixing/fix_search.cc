#include "coordinator/fixing/fix_search.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Each costs a compile of the whole model.
constexpr int kMostTriesOfACase = 4;

v1::RewriteStep MakeStep(const RewriteEntry& rewrite) {
  v1::RewriteStep step;
  step.set_rewrite(rewrite.name);
  return step;
}

}  // namespace

Eventually<> FixSearch::Run() {
  // Only a model that works shows which of its nodes are on the CPU.
  context_.AcceptFallbacks(true);
  const Eventually<> working = Pursue();
  context_.AcceptFallbacks(false);
  TRY(working);
  return context_.wants_accelerator() && Works(current_.whole.verdict()) ? Pursue() : working;
}

Eventually<> FixSearch::Pursue() {
  cures_.emplace(context_);
  tries_.clear();
  attempts_.clear();
  while (!TRY(context_.IsCured(current_))) {
    std::optional<Revision> next = TRY(Advance());
    if (next) {
      current_ = *std::move(next);
    } else if (cures_->AllowDearCures()) {
      tries_.clear();
    } else {
      break;
    }
  }
  return {};
}

FixSearch::Next FixSearch::Advance() {
  const v1::Result& whole = current_.whole;
  const bool is_invalid = !current_.model().defect().empty();
  const std::vector<FailingCase> failures = TRY(context_.FindFailures(current_));
  const bool is_explained = std::ranges::any_of(
      failures, [&](const FailingCase& failing) { return FailAlike(failing.result, whole); });
  if (is_invalid || (IsFinding(whole.verdict()) && !is_explained)) {
    if (auto next = TRY(RewriteAll(RewriteScope::kTidying)); next || is_invalid) return next;
  }
  if (whole.refused_for() == v1::REFUSED_FOR_CONTEXT) {
    if (auto next = TRY(RewriteAll(RewriteScope::kEnds))) return next;
  }
  if (whole.verdict() == v1::VERDICT_MISMATCH) {
    if (auto next = TRY(CureRanges())) return next;
  }
  const std::vector<CaseCures::Group> groups = GroupByOperator(failures, whole);
  for (const CaseCures::Group& group : groups) {
    if (auto next = TRY(CureInPlace(group))) return next;
    if (auto next = TRY(CureByCases(group, groups.size() == 1))) return next;
  }
  if (context_.IsGood(whole)) return std::nullopt;
  // Fixed shapes do nothing for a loss of precision, and each try is a compile.
  const bool is_rounding =
      whole.verdict() == v1::VERDICT_INCONCLUSIVE || whole.due_to() == v1::DUE_TO_PRECISION;
  if (is_rounding && failures.empty()) return std::nullopt;
  if (auto next = TRY(RewriteAll(RewriteScope::kModel))) return next;
  // Such a cure usually waits for fixed shapes, and a reduction would only find its case again.
  if (cures_->HasSetAside()) {
    if (auto next = TRY(RewriteAll(RewriteScope::kInterface))) return next;
  }
  if (IsFinding(whole.verdict()) && !is_explained && !whole.flaky() && !whole.transient() &&
      whole.due_to() != v1::DUE_TO_PRECISION &&
      whole.refused_for() == v1::REFUSED_FOR_UNSPECIFIED) {
    if (auto next = TRY(CureCulprit())) return next;
  }
  return RewriteAll(RewriteScope::kInterface);
}

/// With the rewrites that need a node's surroundings, which its case lacks.
FixSearch::Next FixSearch::CureInPlace(const CaseCures::Group& group) {
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if ((rewrite.scope != RewriteScope::kInContext && rewrite.scope != RewriteScope::kPattern) ||
        !rewrite.Takes(group[0].op()) || !context_.IsAllowed(rewrite) ||
        attempts_[group[0].id].contains(rewrite.name)) {
      continue;
    }
    v1::RewriteStep step = MakeStep(rewrite);
    for (const FailingCase& failing : group) {
      for (const v1::Node& node : failing.nodes) step.add_paths(node.path());
    }
    if (rewrite.IsForWholeModel()) step.clear_paths();
    Revised next = TRY(Try(step, group[0].result));
    const std::string flaw = next ? TRY(FindFlaw(*next)) : next.error();
    if (flaw.empty()) return *std::move(next);
    // That a model lacks a pattern is not worth a line.
    const bool is_news = next || !rewrite.IsForWholeModel();
    for (const FailingCase& failing : group)
      attempts_[failing.id][rewrite.name] = is_news ? flaw : "";
  }
  return std::nullopt;
}

FixSearch::Next FixSearch::CureByCases(const CaseCures::Group& group, bool is_last) {
  std::optional<Revision> on_trust;
  while (tries_[group[0].id]++ < kMostTriesOfACase && TRY(cures_->Find(group))) {
    Revised next = TRY(cures_->Apply(current_, group));
    if (!next) continue;
    context_.NoteActivity(std::format("{} on the model's {}",
                                      next->steps[current_.steps.size()].applied.step().rewrite(),
                                      group[0].op()));
    TRY(context_.Judge(*next));
    std::string flaw = TRY(FindFlaw(*next));
    if (flaw.empty()) {
      if (Works(next->whole.verdict()) || !is_last) return *std::move(next);
      // The model may fail for another cause, or for this cure. Another cure can tell which.
      flaw = QuoteVerdict("the model", next->whole);
      if (!on_trust) on_trust = *std::move(next);
      if (FailAlike(on_trust->whole, current_.whole) && !FailAlike(group[0].result, current_.whole))
        break;
    } else if (!on_trust && is_last && !Works(current_.whole.verdict())) {
      // Among its neighbours a rewrite may bring in other nodes, which have cures of their own.
      const std::vector<FailingCase> left = TRY(context_.FindFailures(*next));
      if (!std::ranges::contains(left, group[0].op(), &FailingCase::op))
        on_trust = *std::move(next);
    }
    cures_->Reject(group, flaw);
  }
  return on_trust;
}

Eventually<std::string> FixSearch::FindFlaw(const Revision& next) {
  const v1::Result& whole = current_.whole;
  if (Works(whole.verdict()) && !Works(next.whole.verdict()))
    return QuoteVerdict("the model", next.whole);
  if (Works(whole.verdict()) && !context_.IsGood(whole)) {
    // A step may add a cut that the next one removes, so DropNeedlessSteps has the last word.
    const bool helps = HasLessOnCpu(next.whole, whole) || HasFewerPartitions(next.whole, whole);
    return helps ? "" : "no less runs on the CPU";
  }
  if (context_.IsGood(whole) && !context_.IsGood(next.whole))
    return QuoteVerdict("the model", next.whole);
  if (!Works(whole.verdict()) && Works(next.whole.verdict())) return "";
  const size_t before = CountFailingNodes(TRY(context_.FindFailures(current_)));
  return CountFailingNodes(TRY(context_.FindFailures(next))) < before ? "" : "it cures nothing";
}

FixSearch::Next FixSearch::CureCulprit() {
  reduced_ = TRY(context_.FindCulprit(current_));
  const v1::Culprit& culprit = reduced_.culprit();
  if (culprit.ops().empty() || culprit.needs_dynamic_shapes()) return std::nullopt;
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if (rewrite.IsForWholeModel() || !context_.IsAllowed(rewrite)) continue;
    context_.NoteActivity(std::format("{} on {}", rewrite.name, Join(culprit.ops())));
    const std::vector<int> chosen = TRY(TryOnCulprit(rewrite, culprit));
    if (chosen.empty()) continue;
    v1::RewriteStep step = MakeStep(rewrite);
    for (const int index : chosen)
      step.add_paths(PathOfCulpritNode(culprit, index, current_.model()));
    // A fault that has come twice is likely to come again, and each reduction is costly.
    step.set_everywhere(cured_culprits_.contains(Join(culprit.ops())));
    Revised next = TRY(Try(step, reduced_));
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
    if (revised || rewrite.scope == RewriteScope::kBarrier) {
      attempts_[""].try_emplace(rewrite.name,
                                revised ? QuoteVerdict("it", revised->whole) : revised.error());
    }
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

FixSearch::Next FixSearch::CureRanges() {
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if ((rewrite.scope != RewriteScope::kFloat16 && rewrite.scope != RewriteScope::kQuantised) ||
        !context_.IsAllowed(rewrite) || !range_rewrites_.insert(rewrite.name).second) {
      continue;
    }
    Revised next = TRY(Try(MakeStep(rewrite), current_.whole));
    if (next && (Works(next->whole.verdict()) || IsLessWrong(next->whole, current_.whole))) {
      context_.ForgetWrongValues();
      return *std::move(next);
    }
    if (current_.whole.due_to() == v1::DUE_TO_PRECISION)
      attempts_[""][rewrite.name] = next ? QuoteVerdict("the model", next->whole) : next.error();
  }
  return std::nullopt;
}

/// These seldom cure a case, but let other rewrites apply. So they are kept on trust for now.
FixSearch::Next FixSearch::RewriteAll(RewriteScope scope) {
  for (const RewriteEntry& rewrite : kRewriteCatalog) {
    if (rewrite.scope != scope || !context_.IsAllowed(rewrite)) continue;
    const bool is_done = std::ranges::any_of(current_.steps, [&](const KeptStep& kept) {
      return kept.applied.step().rewrite() == rewrite.name;
    });
    if (is_done && scope != RewriteScope::kModel) continue;
    Revised next = TRY(Try(MakeStep(rewrite), current_.whole));
    if (!next) continue;
    if (Works(current_.whole.verdict()) && !Works(next->whole.verdict())) continue;
    std::erase_if(attempts_, [](const auto& entry) { return !entry.first.empty(); });
    attempts_[""][rewrite.name] = QuoteVerdict("the model", next->whole);
    tries_.clear();
    cures_->Reconsider();
    return *std::move(next);
  }
  return std::nullopt;
}

Eventually<Revised> FixSearch::Try(const v1::RewriteStep& step, const v1::Result& cause) {
  context_.NoteActivity(step.rewrite() + " on the model");
  Revised next = TRY(context_.Extend(current_, step, cause));
  if (next) TRY(context_.Judge(*next));
  return next;
}

Eventually<std::vector<v1::Remainder>> FixSearch::ListRemainders(const Revision& revision) {
  std::vector<v1::Remainder> remainders;
  const auto add = [&](const std::string& id, const v1::Result& result) -> v1::Remainder& {
    v1::Remainder& remainder = remainders.emplace_back();
    *remainder.mutable_result() = result;
    for (const auto& [rewrite, reason] : attempts_[id]) {
      if (!reason.empty()) remainder.add_attempts(std::format("{}: {}", rewrite, reason));
    }
    return remainder;
  };
  bool is_explained = false;
  const std::vector<FailingCase> failures = TRY(context_.FindFailures(revision));
  for (const FailingCase& failing : failures) {
    is_explained = is_explained || Works(revision.whole.verdict()) ||
                   FailAlike(failing.result, revision.whole);
    v1::Remainder& remainder = add(failing.id, failing.result);
    for (const std::string& attempt : cures_->ListAttempts(failing))
      remainder.add_attempts(attempt);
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
