#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/fixing/fix_context.h"

namespace opgrid {

/// Finds what cures a failing case, by trying rewrites on the case and not on its model. Where a
/// rewrite brings in cases that fail, those are cured in the same way.
class CaseCures {
 public:
  /// Failing cases of one operator.
  using Group = std::vector<FailingCase>;

  explicit CaseCures(FixContext& context);

  /// Returns whether any of the cases has a cure that was not rejected.
  Eventually<bool> Find(const Group& group) { return Find(group, {}); }
  /// Gives each case's nodes its cheapest cure. One that declines in this model is set aside.
  Eventually<Revised> Apply(const Revision& from, const Group& group);
  /// The cheapest cures did not help the model, so the next Find looks for others.
  void Reject(const Group& group, const std::string& reason);
  /// Whether a case has a cure that declined in the model.
  bool HasSetAside() const;
  /// Takes up again what was set aside, since more is now known about the model.
  void Reconsider();
  /// From here on, candidates of very many nodes are tried too. Returns whether that adds any.
  bool AllowDearCures();

  /// The rewrites with which the case itself was seen to work. Empty if there are none.
  std::vector<std::string_view> ListCure(const FailingCase& failing);
  /// For each rewrite that came into question, why it was not kept.
  std::vector<std::string> ListAttempts(const FailingCase& failing) const;

 private:
  /// A rewrite, for the nodes of these cases.
  struct Step {
    const RewriteEntry* rewrite;
    std::set<std::string> cases;
    /// Why they need it.
    v1::Result cause;
  };
  using Cure = std::vector<Step>;

  struct Candidate {
    enum class State { kUntried, kFails, kCures, kSetAside, kRejected };

    const RewriteEntry* rewrite;
    /// The case after the rewrite.
    Revision revision;
    State state = State::kUntried;
    /// With what follows the rewrite, once it cures.
    Cure cure;
    /// Steps after which no node fails alone, though the nodes fail together.
    Cure sound_nodes;
    /// The cases of the Casts among those nodes, which may fail alone.
    std::set<std::string> casts;
    double cost = 0;
    /// The shortest ancestry with which its own failures were searched.
    size_t deepened_at = std::numeric_limits<size_t>::max();
    std::string outcome;
  };

  struct Options {
    std::vector<Candidate> candidates;
    std::vector<std::string> refusals;

    Candidate* Cheapest();
  };

  /// The cases whose candidates are being worked on, from the user's own down.
  using Ancestry = std::vector<std::pair<const FailingCase*, const Candidate*>>;

  Eventually<bool> Find(const Group& group, const Ancestry& ancestry);
  Eventually<> Prepare(const Group& group);
  Eventually<> TryInWaves(std::span<const FailingCase> cases);
  Eventually<> TryDeeper(const FailingCase& failing, const Ancestry& ancestry);
  /// For lack of a cure. What then fails in the model is a culprit, which has cures of its own.
  void SettleForSoundNodes(const FailingCase& failing);
  /// Cures what fails in a candidate. Returns why that is not possible, or "".
  Eventually<std::string> Deepen(const FailingCase& failing, Candidate& candidate,
                                 Ancestry ancestry);
  Eventually<Revised> ApplyCure(Revision revision, const Cure& cure,
                                const std::set<std::string>& spared);
  /// The cheapest cures, where those that take the same rewrites in turn are one.
  std::vector<std::pair<Cure, std::vector<Candidate*>>> MergeCures(const Group& group);
  void Accept(const FailingCase& failing, Candidate& candidate, const Revision& cured);

  /// Those in that state, the most promising first.
  std::vector<Candidate*> Rank(const FailingCase& failing, Candidate::State state);
  Options& OptionsOf(const FailingCase& failing) { return options_[failing.alone.id()]; }

  FixContext& context_;
  /// By case id.
  std::map<std::string, Options> options_;
  /// Each operator with the rewrites that have cured a case of it.
  std::set<std::pair<std::string, const RewriteEntry*>> winners_;
  /// The count of jobs at which the search for one of the user's cases gives up.
  size_t last_job_ = 0;
  bool tries_dear_ones_ = false;
  /// How often a dear candidate came into question, and was not tried.
  size_t left_out_ = 0;
};

}  // namespace opgrid
