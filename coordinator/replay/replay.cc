#include "coordinator/replay/replay.h"

#include <algorithm>
#include <utility>

#include "shared/results/blob_references.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<> Replay::LoadAll() {
  for (const auto& [toolchain, column] : columns_) ResultsOf(toolchain);
  if (failure_) return std::unexpected(*failure_);
  return {};
}

const Results& Replay::ResultsOf(const std::string& toolchain) {
  const auto [column, is_new] = results_.try_emplace(toolchain);
  if (!is_new || failure_) return column->second;
  if (only_ != nullptr && !only_->contains(toolchain)) return column->second;
  if (Expected<Results> loaded = only_ == nullptr
                                     ? runs_.LoadResults(run_, toolchain)
                                     : runs_.FindResults(run_, toolchain, only_->at(toolchain))) {
    column->second = *std::move(loaded);
  } else {
    failure_ = loaded.error();
  }
  return column->second;
}

Expected<Replay::Wanted> Replay::TakeWanted() {
  if (failure_) return std::unexpected(*failure_);
  return std::exchange(wanted_, {});
}

Eventually<v1::Result> Replay::Run(const std::string& toolchain, const std::string& trial) {
  const Results& results = ResultsOf(toolchain);
  const ColumnState& column = columns_[toolchain];
  if (const auto found = results.find(trial); found != results.end()) {
    if (!column.IsAbandoned() && NoteLoss(found->second, toolchain, trial)) return NotYet();
    return found->second;
  }
  if (column.IsAbandoned()) return MakeResult(v1::VERDICT_ERROR, column.progress.abandoned());
  if (!given_up_.empty()) return NotYet();
  wanted_[toolchain].push_back(trial);
  if (!looks_ahead_ || !column.pinned || spare_misses_ == 0) return NotYet();
  auto cached = runs_.PeekCache(column.progress.fingerprint(), trial).value_or(std::nullopt);
  spare_misses_ += cached ? 1 : -1;
  if (!cached) return NotYet();
  return *std::move(cached);
}

void Replay::WatchForLosses(const BlobStore& blobs, Losses& losses) {
  blobs_ = &blobs;
  losses_ = &losses;
}

bool Replay::NoteLoss(const v1::Result& result, const std::string& toolchain,
                      const std::string& trial) {
  if (losses_ == nullptr) return false;
  Digests digests;
  AddBlobs(result, digests);
  const auto is_lost = [&](const std::string& each) {
    return IsDigest(each) && !blobs_->Has(each);
  };
  return (result.lost_blob() || std::ranges::any_of(digests, is_lost)) &&
         losses_->NoteResult(toolchain, trial, result.lost_blob());
}

Eventually<v1::Derived> Replay::Derive(const v1::Derivation& request) {
  return derivations_.Ask(request);
}

std::string Replay::FingerprintOf(const std::string& toolchain) const {
  const auto column = columns_.find(toolchain);
  return column == columns_.end() ? "" : column->second.progress.fingerprint();
}

v1::Abilities Replay::AbilitiesOf(const std::string& toolchain) const {
  const auto column = columns_.find(toolchain);
  if (column == columns_.end() || !column->second.pinned) return {};
  return column->second.pinned->abilities();
}

}  // namespace opgrid
