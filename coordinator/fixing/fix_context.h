#pragma once

#include <expected>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "coordinator/followups/follow_up.h"
#include "coordinator/followups/searches.h"
#include "opgrid/v1/fix.pb.h"

namespace opgrid {

struct KeptStep {
  v1::AppliedStep applied;
  /// The failure that called for it.
  v1::Result cause;
};

/// A model after some rewrites, and what the toolchain made of it.
struct Revision {
  /// Of this model alone.
  v1::Plan plan;
  std::vector<KeptStep> steps;
  v1::Result whole;

  const v1::Model& model() const { return plan.models(0); }
};

/// A revision, or why the rewrites declined.
using Revised = std::expected<Revision, std::string>;

/// A case that fails, with its nodes in one revision.
struct FailingCase {
  std::string id;
  std::string op;
  v1::Result result;
  std::vector<v1::Node> nodes;
};

/// Gets what one fix needs from opgrid-graph and from the toolchain, and counts the jobs. A failure
/// says that the budget is spent, or that our infrastructure failed.
class FixContext {
 public:
  FixContext(std::string toolchain, const FollowUpContext& context);

  /// The model as submitted. Its jobs are the run's own, and do not count.
  Eventually<Revision> Open(const v1::Model& model);
  /// The steps' causes are left for the caller to fill in.
  Eventually<Revised> Revise(const std::string& trial, const std::vector<v1::RewriteStep>& steps);
  /// `model` says what the follow-ups need to know.
  Eventually<v1::Result> Judge(const v1::Model& model, const std::string& trial);
  /// Its findings. If it works, only the cases that are wrong alone, and what runs on the CPU if
  /// that is not wanted.
  Eventually<std::vector<FailingCase>> FindFailures(const Revision& revision);
  /// The whole model's result, with a culprit or a note on why there is none.
  Eventually<v1::Result> FindCulprit(const Revision& revision);

  /// Whether the result is what the user asked for.
  bool IsGood(const v1::Result& result) const;
  /// Good, and with no node that is wrong alone: the tested inputs may hide one, as behind a gate.
  Eventually<bool> IsCured(const Revision& revision);
  /// From here on, jobs are counted but never refused.
  void EndSearch() { is_searching_ = false; }

  bool is_out_of_budget() const { return is_out_of_budget_; }
  size_t jobs() const { return budget_.spent(); }
  const v1::FixRequest& request() const { return request_; }

 private:
  Eventually<v1::Result> Decide(Cell cell, const v1::Plan& plan);

  const std::string toolchain_;
  const v1::FixRequest& request_;
  const FollowUpContext& context_;
  const size_t most_jobs_;
  Budget budget_;
  bool is_searching_ = true;
  bool is_out_of_budget_ = false;
  std::set<std::string> counted_trials_;
  /// By id. A case runs once, though a rewrite before it may change the last bits of its data.
  std::map<std::string, v1::Result> case_results_;
};

bool HasLessOnCpu(const v1::Result& result, const v1::Result& than);
size_t CountFailingNodes(const std::vector<FailingCase>& failures);

}  // namespace opgrid
