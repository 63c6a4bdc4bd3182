#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Answers one column's questions about cases from packs, where a pack's result counts. A pack can
/// show that a case works or needs another form, but never that it fails. docs/packing.md has more.
class Packer {
 public:
  Packer(std::string toolchain, const FollowUpContext& context);

  /// Not yet while a job is outstanding, or while the trial waits for others to be packed with.
  Eventually<v1::Result> Run(const v1::Case& about, const std::string& trial, bool is_wrapped);

  /// How often Run has met a new trial since the last Dispatch.
  size_t gathered() const { return gathered_; }

  /// Packs the new trials. For the packs to be the same in every replay, call it only when no cell
  /// is waiting for anything else.
  void Dispatch();

 private:
  using Trials = std::set<std::string>;
  /// A model's index, or the name of a survey's operator.
  using Source = std::variant<int, std::string>;

  struct State {
    bool is_settled = false;
    /// Unset if it has to run alone.
    std::optional<v1::Result> packed;
  };

  /// So that an edit of a model repacks only the cases that it has changed.
  void PackAsBefore(Trials trials);
  void Pack(const Trials& trials);
  void Unpack(const v1::Pack& pack, const v1::Result& result);
  /// `share` becomes the member's result, with what it has from its pack's `result`.
  void Assign(const std::string& member, const v1::Result& share, const v1::Result& result,
              int members);

  const std::string toolchain_;
  const FollowUpContext& context_;
  const v1::Abilities abilities_;
  /// The index of the model that first uses each case.
  std::unordered_map<std::string_view, int> model_of_;
  std::map<Source, Trials> new_by_source_;
  size_t gathered_ = 0;
  /// How many packs so far have no result that the cache keeps.
  size_t uncached_ = 0;
  Trials wrapped_;
  std::unordered_map<std::string, State> states_;
};

/// Returns whether every cell has its result. One that has none is left without a verdict.
/// `packer` is that of the cells that have one, or null.
Expected<bool> DecideAll(std::vector<Cell>& cells, Packer* packer, const FollowUpContext& context);

/// Whether this run gives the toolchain its cases in packs.
bool UsesPacks(const std::string& toolchain, const FollowUpContext& context);

/// A follow-up. A culprit is evidence against its nodes, so their cases run again without a pack.
Eventually<> RunCulpritsAlone(ColumnDraft& draft, const FollowUpContext& context);

}  // namespace opgrid
