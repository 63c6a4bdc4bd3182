#include "coordinator/followups/packer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <ranges>

#include "coordinator/followups/pack_groups.h"
#include "coordinator/followups/questions.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// A model or a survey's operator with this many trials has packs of its own, which stay in the
/// cache when others change.
constexpr size_t kFewestForOwnPacks = 8;
/// A smaller pack that fails has cost more than it could have saved.
constexpr size_t kSmallestPack = 3;

struct NotOfAWord {
  static absl::string_view Find(absl::string_view text, size_t from) {
    const auto* const end = std::find_if_not(text.begin() + from, text.end(), absl::ascii_isalnum);
    return text.substr(end - text.begin(), 1);
  }
};

bool HaveSameOps(const v1::PackMember& a, const v1::PackMember& b) {
  return std::ranges::equal(a.ops(), b.ops());
}

/// Between two operators if that is anywhere near the middle, since faults go by operator.
std::vector<std::set<std::string>> Halve(const v1::Pack& pack) {
  const auto& members = pack.members();
  const int middle = members.size() / 2;
  int cut = middle;
  for (int distance = members.size() / 4; distance >= 0; --distance) {
    for (const int at : {middle - distance, middle + distance}) {
      if (at > 0 && at < members.size() && !HaveSameOps(members[at - 1], members[at])) cut = at;
    }
  }
  std::vector<std::set<std::string>> halves(2);
  for (int at = 0; at < members.size(); ++at) halves[at < cut ? 0 : 1].insert(members[at].trial());
  return halves;
}

/// Into smaller groups, with the message's suspects apart from the rest.
std::vector<std::set<std::string>> SplitPack(const v1::Pack& pack, std::string_view message) {
  const std::set<std::string_view> words = absl::StrSplit(message, NotOfAWord());
  std::vector<const v1::PackMember*> named;
  for (const v1::PackMember& member : pack.members()) {
    if (message.contains(member.prefix())) named.push_back(&member);
  }
  // A list of all the inputs accuses nobody.
  if (std::ssize(named) == pack.members_size()) named.clear();

  std::vector<std::set<std::string>> groups(2);
  for (const v1::PackMember& member : pack.members()) {
    const auto is_like = [&](const v1::PackMember* other) { return HaveSameOps(member, *other); };
    const auto is_mentioned = [&](const std::string& op) { return words.contains(op); };
    if (std::ranges::contains(named, &member)) {
      groups.push_back({member.trial()});
    } else {
      const bool is_suspect = named.empty() ? std::ranges::any_of(member.ops(), is_mentioned)
                                            : std::ranges::any_of(named, is_like);
      groups[is_suspect ? 0 : 1].insert(member.trial());
    }
  }
  std::erase_if(groups, [](const auto& group) { return group.empty(); });
  return groups.size() > 1 ? groups : Halve(pack);
}

}  // namespace

Packer::Packer(std::string toolchain, const FollowUpContext& context)
    : toolchain_(std::move(toolchain)),
      context_(context),
      abilities_(context.answers.AbilitiesOf(toolchain_)) {
  for (const auto& [index, model] : std::views::enumerate(context.plan.models())) {
    for (const v1::Node& node : model.nodes()) {
      for (const std::string& id : CaseIdsOf(node)) model_of_.try_emplace(id, index);
    }
  }
}

Eventually<v1::Result> Packer::Run(const v1::Case& about, const std::string& trial,
                                   bool is_wrapped) {
  const auto state = states_.find(trial);
  if (state == states_.end()) {
    new_by_source_[about.has_survey() ? Source(about.op()) : Source(model_of_[about.id()])].insert(
        trial);
    if (is_wrapped) wrapped_.insert(trial);
    ++gathered_;
    return NotYet();
  }
  if (!state->second.is_settled) return NotYet();
  const std::optional<v1::Result>& packed = state->second.packed;
  return packed ? *packed : context_.answers.Run(toolchain_, trial);
}

void Packer::Dispatch() {
  gathered_ = 0;
  Trials of_small_sources;
  for (auto& [source, trials] : std::exchange(new_by_source_, {})) {
    if (trials.size() >= kFewestForOwnPacks) {
      PackAsBefore(std::move(trials));
    } else {
      of_small_sources.merge(trials);
    }
  }
  PackAsBefore(std::move(of_small_sources));
}

void Packer::PackAsBefore(Trials trials) {
  const std::string fingerprint = context_.answers.FingerprintOf(toolchain_);
  const PackGroups groups(fingerprint, context_.blobs);
  if (!context_.submission.no_cache()) {
    for (const v1::PackGroup& old : groups.Recall(trials)) {
      wrapped_.insert_range(old.wrapped());
      Pack({std::from_range, old.trials()});
      for (const std::string& trial : old.trials()) trials.erase(trial);
    }
  }
  if (trials.empty()) return;
  const size_t uncached_before = uncached_;
  Pack(trials);
  if (uncached_ > uncached_before || fingerprint.empty()) {
    // An older pack must not hide what this run finds.
    if (context_.submission.no_cache()) groups.Forget(trials);
    return;
  }
  v1::PackGroup group;
  for (const std::string& trial : trials) {
    group.add_trials(trial);
    if (wrapped_.contains(trial)) group.add_wrapped(trial);
  }
  // If it cannot be kept, the next replay comes to the same group anyway.
  std::ignore = groups.Keep(group);
}

void Packer::Pack(const Trials& trials) {
  Eventually<v1::Derived> derived = v1::Derived();
  if (trials.size() >= kSmallestPack) {
    v1::Derivation request;
    v1::Packing& packing = *request.mutable_packing();
    packing.mutable_trials()->Assign(trials.begin(), trials.end());
    packing.set_pack_size(abilities_.pack_size());
    *packing.mutable_never_packed() = abilities_.never_packed();
    derived = context_.answers.Derive(request);
  }
  for (const std::string& trial : trials) states_[trial] = {.is_settled = derived.has_value()};
  if (!derived) {
    ++uncached_;
    return;
  }
  for (const v1::Pack& pack : derived->packs().packs()) {
    const Eventually<v1::Result> result = context_.answers.Run(toolchain_, pack.trial());
    if (!result || !IsReusable(*result)) ++uncached_;
    if (result) {
      Unpack(pack, *result);
    } else {
      for (const v1::PackMember& member : pack.members()) states_[member.trial()] = {};
    }
  }
}

void Packer::Unpack(const v1::Pack& pack, const v1::Result& result) {
  // Smaller packs would fare no better, so its members run alone.
  if (result.verdict() == v1::VERDICT_ERROR) return;
  // Each member has the pack's versions, and no more to accelerate than the pack has.
  if (result.verdict() == v1::VERDICT_UNSUPPORTED &&
      result.refused_for() != v1::REFUSED_FOR_UNSPECIFIED) {
    for (const v1::PackMember& member : pack.members()) {
      Assign(member.trial(), result, result, pack.members_size());
    }
    return;
  }
  if (result.branches_size() != pack.members_size()) {
    for (const Trials& group : SplitPack(pack, result.message())) Pack(group);
    return;
  }
  // Without the others these may be turned away, and then be accelerated between convolutions.
  Trials may_need_context;
  for (const auto& [member, branch] : std::views::zip(pack.members(), result.branches())) {
    if (branch.verdict() == v1::VERDICT_FALLBACK && abilities_.context_sensitive() &&
        !wrapped_.contains(member.trial())) {
      may_need_context.insert(member.trial());
    } else if (Works(branch.verdict())) {
      Assign(member.trial(), branch, result, pack.members_size());
    }
  }
  if (std::ssize(may_need_context) < pack.members_size()) Pack(may_need_context);
}

void Packer::Assign(const std::string& member, const v1::Result& share, const v1::Result& result,
                    int members) {
  v1::Result& packed = states_[member].packed.emplace(share);
  packed.set_via(v1::VIA_PACKED);
  packed.set_packed(true);
  packed.set_log(result.log());
  packed.set_cached(result.cached());
  packed.set_seconds(result.seconds() / members);
}

Expected<bool> DecideAll(std::vector<Cell>& cells, Packer* packer, const FollowUpContext& context) {
  const auto gathered = [&] { return packer == nullptr ? 0 : packer->gathered(); };
  std::vector<Cell*> open(std::from_range,
                          std::views::transform(cells, [](Cell& cell) { return &cell; }));
  while (true) {
    for (Cell* cell : std::exchange(open, {})) {
      const size_t gathered_before = gathered();
      Eventually<v1::Result> result = DecideCell(*cell, context);
      // In a cancelled run even such a cell has a result, but a pack may hold a better one.
      if (!TRY(IsReady(result)) || gathered() > gathered_before) open.push_back(cell);
      if (result) cell->result = *std::move(result);
    }
    if (open.empty() || gathered() < open.size()) return open.empty();
    packer->Dispatch();
  }
}

bool UsesPacks(const std::string& toolchain, const FollowUpContext& context) {
  return !context.submission.no_pack() && context.answers.AbilitiesOf(toolchain).pack_size() > 1;
}

Eventually<> RunCulpritsAlone(ColumnDraft& draft, const FollowUpContext& context) {
  v1::Column& column = draft.column;
  if (!UsesPacks(column.toolchain(), context)) return {};
  std::set<std::string> accused;
  for (const v1::Model& model : context.plan.models()) {
    const auto result = column.models().find(model.name());
    if (result == column.models().end()) continue;
    for (const v1::Node& node : model.nodes()) {
      if (std::ranges::contains(result->second.culprit().paths(), node.path())) {
        accused.insert(node.case_id());
      }
    }
  }
  auto& cells = *column.mutable_cases();
  Eventually<> all;
  for (const v1::Case& one : context.plan.cases()) {
    if (!accused.contains(one.id()) || !Works(cells.at(one.id()).verdict())) continue;
    const Eventually<v1::Result> alone = DecideCell(
        {.toolchain = column.toolchain(), .single_case = &one, .trial = one.trial()}, context);
    if (alone) cells.at(one.id()) = *alone;
    Gather(all, alone);
  }
  return all;
}

}  // namespace opgrid
