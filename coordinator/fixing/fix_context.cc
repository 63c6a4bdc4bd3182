#include "coordinator/fixing/fix_context.h"

#include <algorithm>

#include "coordinator/followups/questions.h"
#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// docs/limits.md states both.
constexpr size_t kDefaultFixJobs = 400;
constexpr size_t kJobsForACulprit = 96;

/// A tool may name no node. Then its own case must tell.
bool RunsOnCpu(const v1::Node& node, const v1::Result& alone, const Revision& revision) {
  if (revision.whole.on_cpu().empty()) return alone.verdict() == v1::VERDICT_FALLBACK;
  return IsOnCpu(node, revision.model(), revision.whole);
}

}  // namespace

size_t CountFailingNodes(const std::vector<FailingCase>& failures) {
  size_t count = 0;
  for (const FailingCase& failing : failures) count += failing.nodes.size();
  return count;
}

bool HasLessOnCpu(const v1::Result& result, const v1::Result& than) {
  return result.verdict() == v1::VERDICT_PASS ||
         (Works(result.verdict()) && result.on_cpu_size() < than.on_cpu_size());
}

FixContext::FixContext(std::string toolchain, const FollowUpContext& context)
    : toolchain_(std::move(toolchain)),
      request_(context.submission.fix()),
      context_(context),
      most_jobs_(request_.budget() == 0 ? kDefaultFixJobs : request_.budget()),
      budget_(most_jobs_) {}

bool FixContext::IsGood(const v1::Result& result) const {
  return request_.no_fallback() ? result.verdict() == v1::VERDICT_PASS : Works(result.verdict());
}

Eventually<Revision> FixContext::Open(const v1::Model& model) {
  Revision revision;
  *revision.plan.add_models() = model;
  std::set<std::string> ids;
  for (const v1::Node& node : model.nodes()) ids.insert_range(CaseIdsOf(node));
  for (const v1::Case& one : context_.plan.cases()) {
    if (!ids.contains(one.id())) continue;
    *revision.plan.add_cases() = one;
    counted_trials_.insert(one.trial());
  }
  counted_trials_.insert(model.trial());
  revision.whole = TRY(Judge(model, model.trial()));
  return revision;
}

Eventually<Revised> FixContext::Revise(const std::string& trial,
                                       const std::vector<v1::RewriteStep>& steps) {
  v1::Derivation request;
  request.set_trial(trial);
  request.mutable_rewriting()->mutable_steps()->Assign(steps.begin(), steps.end());
  *request.mutable_rewriting()->mutable_pinned() = request_.pinned();
  const v1::Derived derived = TRY(DeriveOrFail(request, context_));
  if (!derived.has_trial()) return Revised(std::unexpect, derived.obstacle());

  auto rewritten = TRY(context_.blobs.ReadMessage<v1::Rewritten>(derived.rewritten()));
  Revision revision{.plan = std::move(*rewritten.mutable_plan())};
  for (const v1::AppliedStep& applied : rewritten.applied()) revision.steps.push_back({applied});
  revision.whole = TRY(Judge(revision.model(), derived.trial()));
  return Revised(std::move(revision));
}

Eventually<v1::Result> FixContext::Judge(const v1::Model& model, const std::string& trial) {
  return Decide({.toolchain = toolchain_, .whole_model = &model, .trial = trial}, context_.plan);
}

Eventually<v1::Result> FixContext::Decide(Cell cell, const v1::Plan& plan) {
  if (counted_trials_.insert(cell.trial).second) {
    if (is_searching_ && budget_.spent() >= most_jobs_) {
      counted_trials_.erase(cell.trial);
      is_out_of_budget_ = true;
      return Failed("the budget of {} ran out", Count(most_jobs_, "job"));
    }
    budget_.Charge(1);
  }
  v1::Result result = TRY(DecideCell(std::move(cell), {context_.submission, plan, context_.answers,
                                                       context_.blobs, context_.cell_follow_ups}));
  if (result.verdict() == v1::VERDICT_ERROR) return Failed("{}", result.message());
  return result;
}

Eventually<std::vector<FailingCase>> FixContext::FindFailures(const Revision& revision) {
  Eventually<> all;
  for (const v1::Case& one : revision.plan.cases()) {
    if (case_results_.contains(one.id())) continue;
    Eventually<v1::Result> result =
        Decide({.toolchain = toolchain_, .single_case = &one, .trial = one.trial()}, revision.plan);
    Gather(all, result);
    if (result) case_results_[one.id()] = *std::move(result);
  }
  TRY(all);

  const bool works = Works(revision.whole.verdict());
  const bool falls_back = works && !IsGood(revision.whole);
  std::vector<FailingCase> failures;
  for (const v1::Node& node : revision.model().nodes()) {
    for (const std::string& id : CaseIdsOf(node)) {
      const auto found = case_results_.find(id);
      if (found == case_results_.end()) continue;
      const v1::Result& alone = found->second;
      const bool fails =
          works ? alone.verdict() == v1::VERDICT_MISMATCH : IsFinding(alone.verdict());
      if (!fails && !(falls_back && RunsOnCpu(node, alone, revision))) continue;
      auto failing = std::ranges::find(failures, id, &FailingCase::id);
      if (failing == failures.end()) {
        const bool says_it = fails || alone.verdict() == v1::VERDICT_FALLBACK;
        failing = failures.insert(failing, {id, node.op(), says_it ? alone : revision.whole});
      }
      failing->nodes.push_back(node);
    }
  }
  return failures;
}

Eventually<bool> FixContext::IsCured(const Revision& revision) {
  return IsGood(revision.whole) && TRY(FindFailures(revision)).empty();
}

Eventually<v1::Result> FixContext::FindCulprit(const Revision& revision) {
  const size_t left = most_jobs_ - std::min(most_jobs_, budget_.spent());
  Budget share(std::min(left, kJobsForACulprit));
  Cell cell{toolchain_, nullptr, &revision.model(), revision.model().trial(), revision.whole};
  const Eventually<> reduced = Reduce(cell, share, context_);
  if (IsNotYet(reduced)) return NotYet();
  if (!reduced) cell.result.set_reduction_note(ValidUtf8(reduced.error().failure->message));
  budget_.Charge(share.spent());
  is_out_of_budget_ = is_out_of_budget_ || (!reduced && share.spent() >= left);
  return std::move(cell.result);
}

}  // namespace opgrid
