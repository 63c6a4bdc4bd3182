#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/followups/follow_up.h"

namespace opgrid {

/// Answers one column's questions about cases from packs, where a pack can be believed. A pack can
/// show that a case works or needs another form, but never that it fails. docs/packing.md has more.
class Packer {
 public:
  Packer(std::string toolchain, const FollowUpContext& context);

  /// Nothing while a job is outstanding, or while the trial waits for company.
  std::optional<v1::Result> Ask(const v1::Case& about, const std::string& trial, bool is_wrapped);

  /// How often Ask has met a new trial since the last Dispatch.
  size_t gathered() const { return gathered_; }

  /// Packs the new trials. For the packs to be the same in every replay, call it only when no cell
  /// is waiting for anything else.
  void Dispatch();

 private:
  using Trials = std::set<std::string>;

  struct Fate {
    bool is_settled = false;
    /// Unset if it has to run alone.
    std::optional<v1::Result> packed;
  };

  void Pack(const Trials& trials);
  void Unpack(const v1::Pack& pack, const v1::Result& result);
  /// `share` becomes the member's result, with what it has from its pack's `result`.
  void Believe(const std::string& member, const v1::Result& share, const v1::Result& result,
               int members);

  const std::string toolchain_;
  const FollowUpContext& context_;
  const v1::Abilities abilities_;
  /// The index of the model that first uses each case.
  std::unordered_map<std::string_view, int> model_of_;
  std::map<int, Trials> new_by_model_;
  size_t gathered_ = 0;
  Trials wrapped_;
  std::unordered_map<std::string, Fate> fates_;
};

}  // namespace opgrid
