#include "coordinator/runs/replay.h"

#include "shared/results/verdict.h"

namespace opgrid {

Expected<Replay> Replay::Load(RunStore& runs, const StoredRun& run) {
  std::map<std::string, Results> results;
  for (const auto& [toolchain, column] : run.columns) {
    results[toolchain] = TRY(runs.LoadResults(run.run.id(), toolchain));
  }
  return Replay(run.columns, std::move(results));
}

std::optional<v1::Result> Replay::Ask(const std::string& toolchain, const std::string& trial) {
  const Results& results = results_[toolchain];
  if (const auto found = results.find(trial); found != results.end()) return found->second;

  const ColumnState& column = columns_[toolchain];
  if (column.IsAbandoned()) return MakeResult(v1::VERDICT_ERROR, column.progress.abandoned());
  if (given_up_.empty()) wanted_[toolchain].push_back(trial);
  return Unanswered();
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
