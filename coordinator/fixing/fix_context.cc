#include "coordinator/fixing/fix_context.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>

#include "coordinator/followups/fallback_costs.h"
#include "coordinator/followups/packer.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/precision.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/fixing.md states the first, and docs/reduction.md the second.
constexpr size_t kDefaultFixJobs = 2000;
constexpr size_t kJobsForACulprit = 96;

constexpr auto kForNewCases = std::to_array<FollowUp<Cell>>(
    {ConvertVersion, WrapInContext, JudgePrecision, SeekSecondOpinion});
/// Who is to blame does not matter for a candidate.
constexpr auto kForCandidates = std::to_array<FollowUp<Cell>>({WrapInContext, ExcuseRounding});

/// A tool may name no node. Then its own case must tell.
bool RunsOnCpu(const v1::Node& node, const v1::Result& alone, const Revision& revision) {
  if (revision.whole.on_cpu().empty()) return alone.verdict() == v1::VERDICT_FALLBACK;
  return IsOnCpu(node, revision.model(), revision.whole);
}

bool FailsAlone(const v1::Result& result) {
  return IsFinding(result.verdict()) || result.refused_for() == v1::REFUSED_FOR_VERSION;
}

/// Of the operator's cases in the user's survey. 0 without one.
double ShareThatFailed(const v1::FixRequest& request, const std::string& op) {
  const auto support = std::ranges::find(request.support(), op, &v1::OperatorSupport::op);
  if (support == request.support().end()) return 0;
  const double failed = static_cast<double>(support->failed()) + support->on_cpu();
  return failed / std::max(failed + support->passed(), 1.0);
}

}  // namespace

FixContext::FixContext(const v1::Column& column, const FollowUpContext& context)
    : column_(column),
      request_(context.submission.fix()),
      context_(context),
      most_jobs_(request_.budget() == 0 ? kDefaultFixJobs : request_.budget()),
      budget_(most_jobs_) {}

bool FixContext::IsGood(const v1::Result& result) const {
  return wants_accelerator() ? result.verdict() == v1::VERDICT_PASS : Works(result.verdict());
}

bool FixContext::IsGoodAsCase(const v1::Result& result) const {
  const bool falls_back = result.verdict() == v1::VERDICT_FALLBACK || !result.on_cpu().empty();
  return IsRightToRounding(result) && !(wants_accelerator() && falls_back);
}

bool FixContext::IsAllowed(const RewriteEntry& rewrite) const {
  const v1::Abilities abilities = context_.answers.AbilitiesOf(toolchain());
  if (rewrite.scope == RewriteScope::kFloat16 && abilities.precision() != v1::PRECISION_FLOAT16)
    return false;
  if (rewrite.scope == RewriteScope::kQuantised && !IsQuantised(abilities.precision()))
    return false;
  if (rewrite.scope == RewriteScope::kOpset) {
    // The model would only be refused, or be converted back.
    const uint32_t highest = abilities.highest_opset();
    if (rewrite.opset < abilities.lowest_opset()) return false;
    if (highest != 0 && rewrite.opset + (converts_ ? 1 : 0) > highest) return false;
  }
  return !std::ranges::contains(request_.without(), rewrite.name) &&
         (approximates_ || rewrite.scope != RewriteScope::kApproximation);
}

Eventually<Revision> FixContext::Open(const v1::Model& model) {
  Revision revision{.trial = model.trial()};
  *revision.plan.add_models() = model;
  std::set<std::string> ids;
  for (const v1::Node& node : model.nodes()) ids.insert_range(CaseIdsOf(node));
  for (const v1::Case& one : context_.plan.cases()) {
    if (!ids.contains(one.id())) continue;
    *revision.plan.add_cases() = one;
    if (column_.cases().contains(one.id())) Remember(one, column_.cases().at(one.id()));
  }
  counted_trials_.insert(model.trial());
  TRY(Judge(revision));
  return revision;
}

Eventually<Revised> FixContext::Rewrite(const std::string& trial,
                                        const std::vector<v1::RewriteStep>& steps) {
  v1::Derivation request;
  request.set_trial(trial);
  v1::Rewriting& rewriting = *request.mutable_rewriting();
  rewriting.mutable_steps()->Assign(steps.begin(), steps.end());
  *rewriting.mutable_pinned() = request_.pinned();
  if (converts_) {
    const v1::Abilities abilities = context_.answers.AbilitiesOf(toolchain());
    rewriting.set_lowest_opset(abilities.lowest_opset());
    rewriting.set_highest_opset(abilities.highest_opset());
    rewriting.set_highest_ir(abilities.highest_ir());
  }
  const v1::Derived derived = TRY(DeriveOrFail(request, context_));
  if (!derived.has_trial()) return Revised(std::unexpect, derived.obstacle());

  auto rewritten = TRY(context_.blobs.ReadMessage<v1::Rewritten>(derived.rewritten()));
  Revision revision{.plan = std::move(*rewritten.mutable_plan())};
  for (const v1::AppliedStep& applied : rewritten.applied()) revision.steps.push_back({applied});
  if (rewritten.why_not_lowered().empty()) {
    revision.trial = rewritten.lowered().empty() ? derived.trial() : rewritten.lowered();
  } else {
    revision.whole = MakeResult(v1::VERDICT_UNSUPPORTED, rewritten.why_not_lowered());
    revision.whole.set_refused_for(v1::REFUSED_FOR_VERSION);
  }
  return Revised(std::move(revision));
}

Eventually<Revised> FixContext::Extend(const Revision& from, const v1::RewriteStep& step,
                                       const v1::Result& cause) {
  Revised next = TRY(Rewrite(from.model().trial(), {step}));
  if (next) {
    next->steps.back().cause = cause;
    next->steps.insert_range(next->steps.begin(), from.steps);
  }
  return next;
}

Eventually<Revised> FixContext::Revise(const std::string& trial,
                                       const std::vector<v1::RewriteStep>& steps) {
  Revised revised = TRY(Rewrite(trial, steps));
  if (revised) TRY(Judge(*revised));
  return revised;
}

Expected<> FixContext::Charge(const std::string& trial) {
  if (counted_trials_.contains(trial)) return {};
  if (enforces_budget_ && budget_.spent() >= most_jobs_) {
    is_out_of_budget_ = true;
    return Failed("the budget of {} ran out", Count(most_jobs_, "job"));
  }
  counted_trials_.insert(trial);
  budget_.Charge(1);
  return {};
}

Eventually<> FixContext::Judge(Revision& revision) {
  if (revision.trial.empty()) return {};
  revision.whole = TRY(Judge(revision.model(), revision.trial));
  if (!request_.no_fallback() || revision.whole.verdict() != v1::VERDICT_FALLBACK) return {};
  return AddFallbackCosts(revision.model(), revision.whole, context_);
}

Eventually<v1::Result> FixContext::Judge(const v1::Model& model, const std::string& trial) {
  TRY(Charge(trial));
  v1::Result result =
      TRY(DecideCell({.toolchain = toolchain(), .whole_model = &model, .trial = trial}, context_));
  if (result.verdict() == v1::VERDICT_ERROR) return Failed("{}", result.message());
  return result;
}

Eventually<v1::Result> FixContext::JudgeBriefly(const v1::Model& model, const std::string& trial) {
  TRY(Charge(trial));
  return RunOrFail({.toolchain = toolchain(), .whole_model = &model}, trial, {}, context_);
}

Eventually<> FixContext::DecideCases(std::vector<Cell>& cells,
                                     std::span<const FollowUp<Cell>> follow_ups) {
  if (cells.empty()) return {};
  FollowUpContext context = context_;
  context.cell_follow_ups = follow_ups;
  std::optional<Packer> packer;
  if (UsesPacks(toolchain(), context)) packer.emplace(toolchain(), context);
  for (Cell& cell : cells) {
    TRY(Charge(cell.trial));
    cell.packer = packer ? &*packer : nullptr;
  }
  if (!TRY(DecideAll(cells, cells[0].packer, context))) return NotYet();
  for (const Cell& cell : cells) {
    if (cell.result.verdict() == v1::VERDICT_ERROR) return Failed("{}", cell.result.message());
  }
  return {};
}

Eventually<> FixContext::JudgeAsCases(std::span<Revision* const> revisions) {
  const v1::Case blank;
  const auto has_trial = [](const Revision* revision) { return !revision->trial.empty(); };
  std::vector<Cell> cells;
  for (const Revision* revision : revisions | std::views::filter(has_trial)) {
    cells.push_back({.toolchain = toolchain(), .single_case = &blank, .trial = revision->trial});
  }
  TRY(DecideCases(cells, kForCandidates));
  for (auto&& [revision, cell] :
       std::views::zip(revisions | std::views::filter(has_trial), cells)) {
    revision->whole = std::move(cell.result);
  }
  return {};
}

Eventually<> FixContext::RunCases(const Revision& revision, const std::set<std::string>& left_out) {
  Eventually<> all;
  std::vector<Cell> cells;
  for (const v1::Case& one : revision.plan.cases()) {
    if (case_results_.contains(one.id()) || left_out.contains(one.id())) continue;
    Cell cell{.toolchain = toolchain(), .single_case = &one, .trial = one.trial()};
    // Converting it first saves the compile that would only be refused.
    const Eventually<Revised> converted =
        converts_ ? Rewrite(one.trial(), {}) : Revised(std::unexpect);
    Gather(all, converted);
    if (converted && *converted) cell.trial = (*converted)->trial;
    if (cell.trial.empty()) {
      Remember(one, (*converted)->whole);
    } else {
      cells.push_back(std::move(cell));
    }
  }
  TRY(all);
  TRY(DecideCases(cells, kForNewCases));
  for (Cell& cell : cells) Remember(*cell.single_case, std::move(cell.result));
  return {};
}

void FixContext::Remember(const v1::Case& one, v1::Result result) {
  if (case_results_.emplace(one.id(), std::move(result)).second)
    cases_by_op_.emplace(one.op(), one.id());
}

Eventually<std::vector<FailingCase>> FixContext::FindFailures(const Revision& revision) {
  return ListFailures(revision, excused_, /*counts_doubts=*/false);
}

Eventually<std::vector<FailingCase>> FixContext::FindFailuresOfCase(const Revision& revision) {
  std::set<std::string> left_out;
  // The tool has said which nodes are on the CPU, so none needs to run alone.
  if (IsRightToRounding(revision.whole) && !revision.whole.on_cpu().empty()) {
    left_out.insert_range(revision.plan.cases() | std::views::transform(&v1::Case::id));
  }
  return ListFailures(revision, left_out, revision.whole.verdict() == v1::VERDICT_INCONCLUSIVE);
}

Eventually<std::vector<FailingCase>> FixContext::ListFailures(const Revision& revision,
                                                              const std::set<std::string>& left_out,
                                                              bool counts_doubts) {
  TRY(RunCases(revision, left_out));
  const bool works = IsRightToRounding(revision.whole);
  const bool falls_back = works && !IsGoodAsCase(revision.whole);
  std::vector<FailingCase> failures;
  for (const v1::Node& node : revision.model().nodes()) {
    for (const std::string& id : CaseIdsOf(node)) {
      const bool is_known = case_results_.contains(id) && !left_out.contains(id);
      const v1::Result& alone = is_known ? case_results_.at(id) : v1::Result::default_instance();
      const bool is_doubtful =
          counts_doubts && alone.verdict() == v1::VERDICT_INCONCLUSIVE && !IsRightToRounding(alone);
      const bool fails =
          works ? alone.verdict() == v1::VERDICT_MISMATCH : FailsAlone(alone) || is_doubtful;
      if (!fails && !(falls_back && id == node.case_id() && RunsOnCpu(node, alone, revision)))
        continue;
      auto failing = std::ranges::find(failures, id, &FailingCase::id);
      if (failing == failures.end()) {
        const bool says_it = fails || alone.verdict() == v1::VERDICT_FALLBACK;
        failing = failures.insert(failing, {id, says_it ? alone : revision.whole});
        const auto own = std::ranges::find(revision.plan.cases(), node.case_id(), &v1::Case::id);
        if (own != revision.plan.cases().end()) failing->alone = *own;
      }
      failing->nodes.push_back(node);
    }
  }
  return failures;
}

void FixContext::Excuse(const std::set<std::string>& cases) {
  for (const std::string& id : cases) {
    // The user's own nodes of that kind have other neighbours.
    if (!column_.cases().contains(id)) excused_.insert(id);
  }
}

void FixContext::ForgetWrongValues() {
  std::erase_if(case_results_,
                [](const auto& each) { return each.second.verdict() == v1::VERDICT_MISMATCH; });
  std::erase_if(cases_by_op_,
                [&](const auto& each) { return !case_results_.contains(each.second); });
}

double FixContext::CountLikelyFailures(const Revision& revision) const {
  const auto fails = [&](const std::string& id) {
    const v1::Result& result = case_results_.at(id);
    return FailsAlone(result) || (result.verdict() == v1::VERDICT_FALLBACK && !result.only_alone());
  };
  double count = 0;
  for (const v1::Case& one : revision.plan.cases()) {
    const auto [first, last] = cases_by_op_.equal_range(one.op());
    if (case_results_.contains(one.id())) {
      count += fails(one.id()) ? 1 : 0;
    } else if (first != last &&
               std::ranges::all_of(std::ranges::subrange(first, last) | std::views::values,
                                   fails)) {
      count += 0.5;
    } else {
      count += ShareThatFailed(request_, one.op());
    }
  }
  return count;
}

Eventually<bool> FixContext::IsCured(const Revision& revision) {
  return IsGood(revision.whole) && TRY(FindFailures(revision)).empty();
}

Eventually<v1::Result> FixContext::FindCulprit(const Revision& revision) {
  NoteActivity("to find the nodes that fail together");
  const size_t left = most_jobs_ - std::min(most_jobs_, budget_.spent());
  Budget share(std::min(left, kJobsForACulprit));
  Cell cell{toolchain(), nullptr, &revision.model(), revision.trial, revision.whole};
  const Eventually<> reduced = Reduce(cell, share, context_);
  if (IsNotYet(reduced)) return NotYet();
  if (!reduced) cell.result.set_reduction_note(ValidUtf8(reduced.error().failure->message));
  budget_.Charge(share.spent());
  is_out_of_budget_ = is_out_of_budget_ || (!reduced && share.spent() >= left);
  return std::move(cell.result);
}

}  // namespace opgrid
