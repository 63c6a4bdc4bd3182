#include "coordinator/replay/replay.h"

#include <utility>

#include "shared/results/verdict.h"

namespace opgrid {

Expected<Replay> Replay::Load(RunStore& runs, const StoredRun& run) {
  Replay replay(runs, run);
  for (const auto& [toolchain, column] : run.columns) replay.ResultsOf(toolchain);
  TRY(replay.TakeWanted());
  return replay;
}

const Results& Replay::ResultsOf(const std::string& toolchain) {
  const auto [column, is_new] = results_.try_emplace(toolchain);
  if (!is_new || failure_) return column->second;
  if (Expected<Results> loaded = runs_.LoadResults(run_, toolchain)) {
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

std::optional<v1::Result> Replay::Ask(const std::string& toolchain, const std::string& trial) {
  const Results& results = ResultsOf(toolchain);
  if (const auto found = results.find(trial); found != results.end()) return found->second;

  const ColumnState& column = columns_[toolchain];
  if (column.IsAbandoned()) return MakeResult(v1::VERDICT_ERROR, column.progress.abandoned());
  if (!given_up_.empty()) return Unanswered();
  wanted_[toolchain].push_back(trial);
  if (!looks_ahead_ || !column.pinned) return std::nullopt;
  return runs_.PeekCache(column.progress.fingerprint(), trial).value_or(std::nullopt);
}

std::optional<v1::Result> Replay::Unanswered() const {
  if (given_up_.empty()) return std::nullopt;
  return MakeResult(v1::VERDICT_ERROR, given_up_);
}

v1::Abilities Replay::AbilitiesOf(const std::string& toolchain) const {
  const auto column = columns_.find(toolchain);
  if (column == columns_.end() || !column->second.pinned) return {};
  return column->second.pinned->abilities();
}

}  // namespace opgrid
