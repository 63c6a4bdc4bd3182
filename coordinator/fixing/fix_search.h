#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/fixing/case_cures.h"
#include "coordinator/fixing/fix_context.h"

namespace opgrid {

/// The search for the rewrites that make one model work on one toolchain.
class FixSearch {
 public:
  FixSearch(FixContext& fix, Revision start) : context_(fix), current_(std::move(start)) {}

  /// Goes on until the model is good or nothing helps. After an error, `current` is as far as it
  /// got.
  Eventually<> Run();

  const Revision& current() const { return current_; }
  /// What is still wrong with a revision, and what was tried on it.
  Eventually<std::vector<v1::Remainder>> ListRemainders(const Revision& revision);

 private:
  using Next = Eventually<std::optional<Revision>>;

  Eventually<> Pursue();
  Next Advance();
  Next CureInPlace(const CaseCures::Group& group);
  /// `is_last` says that no other operator fails.
  Next CureByCases(const CaseCures::Group& group, bool is_last);
  /// Why the revision is no better than the current one. Empty if it is.
  Eventually<std::string> FindFlaw(const Revision& next);
  Next CureCulprit();
  /// The fewest of the culprit's nodes whose rewriting cures it. None if that does not.
  Eventually<std::vector<int>> TryOnCulprit(const RewriteEntry& rewrite,
                                            const v1::Culprit& culprit);
  /// With the rewrites that suit a model's ranges to the toolchain's precision.
  Next CureRanges();
  Next RewriteAll(RewriteScope scope);

  /// The current revision with one step more, judged.
  Eventually<Revised> Try(const v1::RewriteStep& step, const v1::Result& cause);

  FixContext& context_;
  Revision current_;
  /// They are found anew when the aim changes from working to running on the accelerator.
  std::optional<CaseCures> cures_;
  /// By case id, or "" for the whole model; then by rewrite: why it was not kept.
  std::map<std::string, std::map<std::string_view, std::string>> attempts_;
  /// By case id: how many cures were tried in the model since it was last rewritten as a whole.
  std::map<std::string, int> tries_;
  /// The latest result of the whole model that was reduced.
  v1::Result reduced_;
  /// Those of CureRanges. Each is tried once.
  std::set<std::string_view> range_rewrites_;
  /// The operators of each.
  std::set<std::string> cured_culprits_;
};

}  // namespace opgrid
