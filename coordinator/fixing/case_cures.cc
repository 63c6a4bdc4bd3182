#include "coordinator/fixing/case_cures.h"

#include <algorithm>
#include <ranges>

#include "shared/base/text.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/limits.md states these two.
constexpr size_t kDeepestCure = 4;
constexpr size_t kJobsForACase = 150;

/// How many candidates of one case are compiled at once.
constexpr size_t kWave = 4;
/// How many operators of one candidate may need a cure.
constexpr int kMostRounds = 16;

// Costs, in nodes.
constexpr double kCostOfALimit = 3;
constexpr double kCostOfAnOpset = 6;
constexpr double kCostOfALastResort = 4;
constexpr double kCostOfALikelyFailure = 8;
constexpr double kCostOfRounding = 10;
constexpr double kCostOfAFallback = 20;
/// A dearer candidate, such as an unrolled layer, is slow to compile too. So it waits for all
/// others.
constexpr double kCostOfADearCure = 100;
/// Less arithmetic than this is never worth a node.
constexpr uint64_t kNegligibleOperations = 1 << 16;

bool IsCandidateFor(const RewriteEntry& rewrite, const std::string& op) {
  using enum RewriteScope;
  return rewrite.Takes(op) &&
         std::ranges::contains(std::array{kForm, kOperator, kLastResort, kApproximation, kOpset},
                               rewrite.scope);
}

bool HasOperator(const Revision& revision, const std::string& op) {
  return std::ranges::contains(revision.model().nodes(), op, &v1::Node::op);
}

/// Its nodes, and one more for each time that it multiplies the case's arithmetic.
double CostOf(const Revision& revision, const v1::Case& original) {
  double cost = static_cast<double>(CountLiveNodes(revision)) +
                static_cast<double>(CountAllOperations(revision)) /
                    static_cast<double>(std::max(original.operations(), kNegligibleOperations));
  for (const KeptStep& kept : revision.steps) {
    const RewriteScope scope = FindRewrite(kept.applied.step().rewrite())->scope;
    if (!kept.applied.narrowings().empty()) cost += kCostOfALimit;
    if (scope == RewriteScope::kOpset) cost += kCostOfAnOpset;
    if (scope == RewriteScope::kLastResort) cost += kCostOfALastResort;
  }
  if (revision.whole.verdict() == v1::VERDICT_INCONCLUSIVE) cost += kCostOfRounding;
  if (revision.whole.verdict() == v1::VERDICT_FALLBACK) cost += kCostOfAFallback;
  return cost;
}

}  // namespace

CaseCures::CaseCures(FixContext& context) : context_(context) {
  for (const v1::OperatorSupport& support : context.request().support()) {
    for (const v1::Limit& limit : support.limits()) {
      if (limit.cure() == v1::Limit::CURE_FOUND && !limit.rewrites().empty())
        winners_.emplace(support.op(), FindRewrite(limit.rewrites(0)));
    }
  }
}

CaseCures::Candidate* CaseCures::Options::Cheapest() {
  Candidate* cheapest = nullptr;
  for (Candidate& candidate : candidates) {
    if (candidate.state != Candidate::State::kCures) continue;
    if (cheapest == nullptr || candidate.cost < cheapest->cost) cheapest = &candidate;
  }
  return cheapest;
}

bool CaseCures::AllowDearCures() {
  if (left_out_ == 0 || tries_dear_ones_) return false;
  for (Options& options : options_ | std::views::values) {
    for (Candidate& candidate : options.candidates) candidate.deepened_at = Candidate().deepened_at;
  }
  return tries_dear_ones_ = true;
}

Eventually<bool> CaseCures::Find(const Group& group, const Ancestry& ancestry) {
  context_.NoteActivity(std::format("rewrites of {}", group[0].op()));
  TRY(Prepare(group));
  // What cures the first is likely to cure the others.
  const std::span<const FailingCase> all = group;
  const size_t left_out_before = left_out_;
  bool has_cure = false;
  for (const auto cases : {all.first(1), all.subspan(1)}) {
    TRY(TryInWaves(cases));
    for (const FailingCase& failing : cases) {
      if (ancestry.empty()) last_job_ = context_.jobs() + kJobsForACase;
      TRY(TryDeeper(failing, ancestry));
      if (ancestry.empty() && left_out_ == left_out_before) SettleForSoundNodes(failing);
      has_cure = has_cure || OptionsOf(failing).Cheapest() != nullptr;
    }
  }
  return has_cure;
}

Eventually<> CaseCures::Prepare(const Group& group) {
  Eventually<> all;
  for (const FailingCase& failing : group) {
    if (options_.contains(failing.alone.id()) || failing.alone.trial().empty()) continue;
    Options& options = OptionsOf(failing);
    std::set<std::string> models = {failing.alone.trial()};
    for (const RewriteEntry& rewrite : kRewriteCatalog) {
      if (!IsCandidateFor(rewrite, failing.op()) || !context_.IsAllowed(rewrite)) continue;
      v1::RewriteStep step;
      step.set_rewrite(rewrite.name);
      if (!rewrite.IsForWholeModel()) step.add_paths("0");
      const Eventually<Revised> revised = context_.Rewrite(failing.alone.trial(), {step});
      Gather(all, revised);
      if (!revised) continue;
      if (*revised && models.insert((*revised)->model().trial()).second) {
        options.candidates.push_back({.rewrite = &rewrite,
                                      .revision = **revised,
                                      .cure = {{&rewrite, {failing.alone.id()}, failing.result}}});
      } else if (!*revised && rewrite.scope == RewriteScope::kOperator) {
        options.refusals.push_back(std::format("{}: {}", rewrite.name, revised->error()));
      }
    }
  }
  return all;
}

std::vector<CaseCures::Candidate*> CaseCures::Rank(const FailingCase& failing,
                                                   Candidate::State state) {
  std::vector<std::pair<std::pair<bool, double>, Candidate*>> ranked;
  for (Candidate& candidate : OptionsOf(failing).candidates) {
    if (candidate.state != state) continue;
    const double cost = CostOf(candidate.revision, failing.alone);
    if (cost > kCostOfADearCure && !tries_dear_ones_) {
      ++left_out_;
      continue;
    }
    const double failures = context_.CountLikelyFailures(candidate.revision);
    ranked.emplace_back(std::pair(!winners_.contains({failing.op(), candidate.rewrite}),
                                  cost + kCostOfALikelyFailure * failures),
                        &candidate);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  return {std::from_range, ranked | std::views::values};
}

Eventually<> CaseCures::TryInWaves(std::span<const FailingCase> cases) {
  while (true) {
    std::vector<std::pair<const FailingCase*, Candidate*>> wave;
    std::vector<Revision*> revisions;
    for (const FailingCase& failing : cases) {
      if (OptionsOf(failing).Cheapest() != nullptr) continue;
      for (Candidate* candidate :
           Rank(failing, Candidate::State::kUntried) | std::views::take(kWave)) {
        candidate->state = Candidate::State::kFails;
        wave.emplace_back(&failing, candidate);
        revisions.push_back(&candidate->revision);
        if (winners_.contains({failing.op(), candidate->rewrite})) break;
      }
    }
    if (wave.empty()) return {};
    TRY(context_.JudgeAsCases(revisions));
    for (const auto& [failing, candidate] : wave) {
      candidate->outcome = QuoteVerdict("it", candidate->revision.whole);
      if (context_.IsGoodAsCase(candidate->revision.whole))
        Accept(*failing, *candidate, candidate->revision);
    }
  }
}

void CaseCures::Accept(const FailingCase& failing, Candidate& candidate, const Revision& cured) {
  candidate.state = Candidate::State::kCures;
  candidate.cost = CostOf(cured, failing.alone);
  candidate.outcome.clear();
  winners_.emplace(failing.op(), candidate.rewrite);
  context_.Excuse({std::from_range, cured.plan.cases() | std::views::transform(&v1::Case::id)});
}

void CaseCures::SettleForSoundNodes(const FailingCase& failing) {
  if (OptionsOf(failing).Cheapest() != nullptr || !IsFinding(failing.result.verdict())) return;
  for (Candidate* candidate : Rank(failing, Candidate::State::kFails)) {
    if (candidate->sound_nodes.empty()) continue;
    candidate->state = Candidate::State::kCures;
    candidate->cure = std::exchange(candidate->sound_nodes, {});
    candidate->cost = CostOf(candidate->revision, failing.alone);
    context_.Excuse(candidate->casts);
    return;
  }
}

Eventually<> CaseCures::TryDeeper(const FailingCase& failing, const Ancestry& ancestry) {
  if (ancestry.size() >= kDeepestCure) return {};
  std::vector<Candidate*> ranked = Rank(failing, Candidate::State::kFails);
  std::ranges::stable_partition(ranked, [](const Candidate* candidate) {
    return candidate->rewrite->scope != RewriteScope::kLastResort;
  });
  for (Candidate* candidate : ranked) {
    if (OptionsOf(failing).Cheapest() != nullptr || context_.jobs() >= last_job_) break;
    const bool is_repeated = std::ranges::any_of(ancestry, [&](const auto& ancestor) {
      return ancestor.first->op() == failing.op() && ancestor.second->rewrite == candidate->rewrite;
    });
    if (is_repeated || candidate->deepened_at <= ancestry.size() ||
        candidate->rewrite->scope == RewriteScope::kOpset) {
      continue;
    }
    candidate->deepened_at = ancestry.size();
    candidate->outcome = TRY(Deepen(failing, *candidate, ancestry));
    // The others have the same types at their ends.
    if (!candidate->casts.empty()) break;
  }
  return {};
}

Eventually<std::string> CaseCures::Deepen(const FailingCase& failing, Candidate& candidate,
                                          Ancestry ancestry) {
  ancestry.emplace_back(&failing, &candidate);
  // Such a search would only lead back to where it began.
  const auto is_circular = [&](const Group& group) {
    return std::ranges::any_of(ancestry, [&](const auto& ancestor) {
      const auto& [earlier, tried] = ancestor;
      return earlier->op() == group[0].op() &&
             (tried->rewrite->scope == RewriteScope::kForm ||
              !HasOperator(tried->revision, earlier->op()) ||
              std::ranges::contains(group, earlier->id, &FailingCase::id));
    });
  };
  Revision revision = candidate.revision;
  Cure cure = candidate.cure;
  std::set<std::string> hopeless;
  std::set<std::string> casts;
  std::string outcome = candidate.outcome;
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<Group> groups =
        GroupByOperator(TRY(context_.FindFailuresOfCase(revision)), revision.whole);
    std::erase_if(groups, [&](const Group& group) { return hopeless.contains(group[0].op()); });
    if (groups.empty()) {
      hopeless.erase("Cast");
      if (hopeless.empty() && !IsRightToRounding(revision.whole) &&
          (IsFinding(revision.whole.verdict()) || !casts.empty()) &&
          !HasOperator(revision, failing.op())) {
        candidate.sound_nodes = cure;
        candidate.casts = casts;
      }
      break;
    }
    const Group& group = groups[0];
    if (is_circular(group) || !TRY(Find(group, ancestry))) {
      if (group[0].op() != failing.op())
        outcome = QuoteVerdict("its " + group[0].op(), group[0].result);
      // A node that fails only alone need not be in the way, and a neighbour may undo a Cast.
      const bool is_cast = group[0].op() == "Cast";
      for (const FailingCase& each : group) {
        // One that gives wrong values must still count if it stays, since the inputs may hide it.
        if (is_cast && each.result.verdict() != v1::VERDICT_MISMATCH) casts.insert(each.id);
      }
      if (IsRightToRounding(revision.whole)) break;
      if (!is_cast && FailAlike(group[0].result, revision.whole)) break;
      hopeless.insert(group[0].op());
      continue;
    }
    Revised next = revision;
    Cure longer = cure;
    for (const auto& [steps, owners] : MergeCures(group)) {
      next = TRY(ApplyCure(*next, steps, {}));
      if (!next) break;
      longer.append_range(steps);
    }
    // An opset that suits one node may lack the operator of another.
    if (!next) {
      outcome = next.error();
      Reject(group, outcome);
      continue;
    }
    TRY(context_.JudgeAsCases(std::array{&*next}));
    // A tool may undo a cure among neighbours, as when it merges their Reshapes.
    if (revision.whole.verdict() == v1::VERDICT_FALLBACK && !context_.IsGoodAsCase(next->whole) &&
        next->whole.on_cpu_size() >= std::max(revision.whole.on_cpu_size(), 1)) {
      Reject(group, "no less runs on the CPU");
      continue;
    }
    revision = *std::move(next);
    cure = std::move(longer);
    outcome = QuoteVerdict("it", revision.whole);
    if (!context_.IsGoodAsCase(revision.whole)) continue;
    candidate.cure = std::move(cure);
    Accept(failing, candidate, revision);
    return "";
  }
  return outcome;
}

std::vector<std::pair<CaseCures::Cure, std::vector<CaseCures::Candidate*>>> CaseCures::MergeCures(
    const Group& group) {
  std::vector<std::pair<Cure, std::vector<Candidate*>>> merged;
  for (const FailingCase& failing : group) {
    Candidate* cheapest = OptionsOf(failing).Cheapest();
    if (cheapest == nullptr) continue;
    auto alike = std::ranges::find_if(merged, [&](const auto& each) {
      return std::ranges::equal(each.first, cheapest->cure, {}, &Step::rewrite, &Step::rewrite);
    });
    if (alike == merged.end()) alike = merged.insert(alike, {cheapest->cure, {}});
    for (auto&& [all, own] : std::views::zip(alike->first, cheapest->cure))
      all.cases.insert_range(own.cases);
    alike->second.push_back(cheapest);
  }
  // Another opset gives every case another id, so it goes last, and once.
  const auto keeps_opset = [](const auto& each) {
    return std::ranges::none_of(each.first,
                                [](const Step& step) { return step.rewrite->IsForWholeModel(); });
  };
  const auto changing = std::ranges::stable_partition(merged, keeps_opset);
  if (changing.size() > 1) merged.erase(changing.begin() + 1, merged.end());
  return merged;
}

Eventually<Revised> CaseCures::ApplyCure(Revision revision, const Cure& cure,
                                         const std::set<std::string>& spared) {
  for (const Step& each : cure) {
    const bool follows = &each != cure.data();
    v1::RewriteStep step;
    step.set_rewrite(each.rewrite->name);
    for (const v1::Node& node : revision.model().nodes()) {
      if (each.cases.contains(node.case_id()) && !spared.contains(node.name()))
        step.add_paths(node.path());
    }
    // Among other neighbours, a rewrite may not bring in the same nodes.
    if (follows && step.paths().empty()) continue;
    if (each.rewrite->IsForWholeModel()) step.clear_paths();
    Revised next = TRY(context_.Extend(revision, step, each.cause));
    if (!next) return next;
    revision = *std::move(next);
    revision.steps.back().follows = follows;
  }
  return Revised(std::move(revision));
}

Eventually<Revised> CaseCures::Apply(const Revision& from, const Group& group) {
  std::set<std::string> spared(std::from_range,
                               from.model().nodes() | std::views::transform(&v1::Node::name));
  spared.erase("");
  for (const FailingCase& failing : group) {
    for (const v1::Node& node : failing.nodes) spared.erase(node.name());
  }
  Revised revised(std::unexpect);
  for (auto& [cure, owners] : MergeCures(group)) {
    cure[0].cause = group[0].result;
    Revised next = TRY(ApplyCure(revised ? *revised : from, cure, spared));
    if (next) {
      revised = std::move(next);
      continue;
    }
    for (Candidate* candidate : owners) {
      candidate->state = Candidate::State::kSetAside;
      candidate->outcome = next.error();
    }
  }
  return revised;
}

void CaseCures::Reject(const Group& group, const std::string& reason) {
  for (const FailingCase& failing : group) {
    Candidate* cheapest = OptionsOf(failing).Cheapest();
    if (cheapest == nullptr) continue;
    cheapest->state = Candidate::State::kRejected;
    cheapest->outcome = reason;
    winners_.erase({failing.op(), cheapest->rewrite});
  }
}

bool CaseCures::HasSetAside() const {
  return std::ranges::any_of(options_ | std::views::values, [](const Options& options) {
    return std::ranges::contains(options.candidates, Candidate::State::kSetAside,
                                 &Candidate::state);
  });
}

void CaseCures::Reconsider() {
  for (Options& options : options_ | std::views::values) {
    for (Candidate& candidate : options.candidates) {
      if (candidate.state == Candidate::State::kSetAside)
        candidate.state = Candidate::State::kCures;
    }
  }
}

std::vector<std::string_view> CaseCures::ListCure(const FailingCase& failing) {
  const Candidate* cheapest = OptionsOf(failing).Cheapest();
  // One with an outcome was settled for, and still fails as a whole.
  if (cheapest == nullptr || !cheapest->outcome.empty()) return {};
  const auto name = [](const Step& step) { return step.rewrite->name; };
  return {std::from_range, std::views::transform(cheapest->cure, name)};
}

std::vector<std::string> CaseCures::ListAttempts(const FailingCase& failing) const {
  const auto options = options_.find(failing.alone.id());
  if (options == options_.end()) return {};
  std::vector<std::string> attempts;
  std::vector<std::string_view> forms;
  for (const Candidate& candidate : options->second.candidates) {
    if (candidate.outcome.empty()) continue;
    if (candidate.state == Candidate::State::kFails &&
        HasOperator(candidate.revision, failing.op()) && candidate.rewrite->ops.empty()) {
      forms.push_back(candidate.rewrite->name);
    } else {
      attempts.push_back(std::format("{}: {}", candidate.rewrite->name, candidate.outcome));
    }
  }
  attempts.append_range(options->second.refusals);
  if (!forms.empty()) attempts.push_back(Join(forms) + ": it fails in that form too");
  return attempts;
}

}  // namespace opgrid
