#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "coordinator/fixing/revision.h"
#include "coordinator/followups/follow_up.h"
#include "coordinator/followups/searches.h"
#include "shared/rewrites/catalog.h"

namespace opgrid {

/// Gets what one fix needs from opgrid-graph and from the toolchain, and counts the jobs. A failure
/// says that the budget is spent, or that our infrastructure failed.
class FixContext {
 public:
  FixContext(const v1::Column& column, const FollowUpContext& context);

  /// The model as submitted. Its jobs are the run's own, and do not count.
  Eventually<Revision> Open(const v1::Model& model);
  /// From here on, each model is converted to the toolchain's versions before it is judged.
  void ConvertVersions() { converts_ = true; }

  /// The new model, which is not judged yet. The steps' causes are left for the caller to fill in.
  Eventually<Revised> Rewrite(const std::string& trial, const std::vector<v1::RewriteStep>& steps);
  /// The same with one step more than `from`.
  Eventually<Revised> Extend(const Revision& from, const v1::RewriteStep& step,
                             const v1::Result& cause);
  /// Rewrites, and then judges.
  Eventually<Revised> Revise(const std::string& trial, const std::vector<v1::RewriteStep>& steps);

  Eventually<> Judge(Revision& revision);
  /// `model` says what the follow-ups need to know.
  Eventually<v1::Result> Judge(const v1::Model& model, const std::string& trial);
  /// Only whether it works, and not why it fails.
  Eventually<v1::Result> JudgeBriefly(const v1::Model& model, const std::string& trial);
  /// For rewritten cases. They share packs, where the toolchain has any.
  Eventually<> JudgeAsCases(std::span<Revision* const> revisions);

  /// Its findings. If it works, only the cases that are wrong alone, and what runs on the CPU if
  /// that is not wanted.
  Eventually<std::vector<FailingCase>> FindFailures(const Revision& revision);
  /// The same for a rewritten case, in which no node is excused.
  Eventually<std::vector<FailingCase>> FindFailuresOfCase(const Revision& revision);
  /// A cure has brought in these cases, so in a model it does not matter how they fare alone.
  void Excuse(const std::set<std::string>& cases);
  /// For after a rewrite that gives the same cases other ranges.
  void ForgetWrongValues();
  /// The whole model's result, with a culprit or a note on why there is none.
  Eventually<v1::Result> FindCulprit(const Revision& revision);

  /// How many of its cases are known to fail, where one whose operator has only ever failed is
  /// half. Any other counts as much as its operator failed in the user's survey.
  double CountLikelyFailures(const Revision& revision) const;

  /// Whether the result is what the user asked for.
  bool IsGood(const v1::Result& result) const;
  bool IsGoodAsCase(const v1::Result& result) const;
  /// Good, and with no node that is wrong alone: the tested inputs may hide one, as behind a gate.
  Eventually<bool> IsCured(const Revision& revision);
  bool IsAllowed(const RewriteEntry& rewrite) const;

  /// While this is on, a fallback is good whatever the user asked for.
  void AcceptFallbacks(bool is_on) { accepts_fallbacks_ = is_on; }
  void AllowApproximations() { approximates_ = true; }
  /// While this is off, jobs are counted but never refused.
  void EnforceBudget(bool is_on) { enforces_budget_ = is_on; }
  /// What the search is about to try, for when it is interrupted.
  void NoteActivity(std::string activity) { activity_ = std::move(activity); }

  bool wants_accelerator() const { return request_.no_fallback() && !accepts_fallbacks_; }
  bool is_out_of_budget() const { return is_out_of_budget_; }
  size_t jobs() const { return budget_.spent(); }
  const v1::FixRequest& request() const { return request_; }
  const std::string& activity() const { return activity_; }
  const std::string& toolchain() const { return column_.toolchain(); }
  const FollowUpContext& run() const { return context_; }

 private:
  Expected<> Charge(const std::string& trial);
  Eventually<> DecideCases(std::vector<Cell>& cells, std::span<const FollowUp<Cell>> follow_ups);
  Eventually<> RunCases(const Revision& revision, const std::set<std::string>& left_out);
  /// `counts_doubts` takes a case that cannot be judged for one that fails.
  Eventually<std::vector<FailingCase>> ListFailures(const Revision& revision,
                                                    const std::set<std::string>& left_out,
                                                    bool counts_doubts);
  void Remember(const v1::Case& one, v1::Result result);

  const v1::Column& column_;
  const v1::FixRequest& request_;
  const FollowUpContext& context_;
  const size_t most_jobs_;
  Budget budget_;
  bool converts_ = false;
  bool accepts_fallbacks_ = false;
  bool approximates_ = false;
  bool enforces_budget_ = true;
  bool is_out_of_budget_ = false;
  std::string activity_;
  std::set<std::string> counted_trials_;
  /// By id. A case runs once, though a rewrite before it may change the last bits of its data.
  std::map<std::string, v1::Result> case_results_;
  std::multimap<std::string, std::string> cases_by_op_;
  std::set<std::string> excused_;
};

}  // namespace opgrid
