#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/fixing/fix_context.h"
#include "shared/rewrites/catalog.h"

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

  Next Advance();
  /// `depth` is above 0 for the failures that another rewrite brought in.
  Next CureAny(const Revision& from, std::vector<FailingCase> failures, int depth);
  Next CureWith(const RewriteEntry& rewrite, const Revision& from,
                const std::vector<FailingCase>& group, int depth);
  Eventually<Revised> Settle(const Revision& from, Revision next, int depth);
  Next CureCulprit();
  /// The fewest of the culprit's nodes whose rewriting cures it. None if that does not.
  Eventually<std::vector<int>> TryOnCulprit(const RewriteEntry& rewrite,
                                            const v1::Culprit& culprit);
  Next RewriteAll(RewriteScope scope);

  Eventually<Revised> Extend(const Revision& from, const v1::RewriteStep& step,
                             const v1::Result& cause);
  bool IsAllowed(const RewriteEntry& rewrite) const;

  FixContext& context_;
  Revision current_;
  /// By case id, or "" for the whole model; then by rewrite: why it was not kept.
  std::map<std::string, std::map<std::string_view, std::string>> attempts_;
  /// A rewrite with the ids of the cases that it was given. One that declined may do better once
  /// the whole model has been rewritten.
  std::set<std::pair<std::string_view, std::string>> declined_;
  std::set<std::pair<std::string_view, std::string>> failed_;
  /// The latest result of the whole model that was reduced.
  v1::Result reduced_;
  /// The operators of each.
  std::set<std::string> cured_culprits_;
};

}  // namespace opgrid
