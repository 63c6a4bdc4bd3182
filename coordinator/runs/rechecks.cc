#include "coordinator/runs/rechecks.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

namespace opgrid {
namespace {

constexpr int kMostListedStale = 100;

/// Figures and messages may differ between two runs of a sound tool.
bool HaveSameOutcome(const v1::Result& cached, const v1::Result& now) {
  return cached.verdict() == now.verdict() && cached.on_cpu_size() == now.on_cpu_size() &&
         std::ranges::equal(cached.branches(), now.branches(), HaveSameOutcome);
}

std::string NameOfTrial(const std::string& trial, const v1::Plan& plan) {
  const auto model = std::ranges::find(plan.models(), trial, &v1::Model::trial);
  if (model != plan.models().end()) return model->name();
  const auto one = std::ranges::find(plan.cases(), trial, &v1::Case::trial);
  if (one != plan.cases().end()) return std::format("{} {:.8}", one->op(), one->id());
  return "a pack or a follow-up";
}

Expected<v1::Staleness> FindStale(Farm& farm, const StoredRun& stored, const Results& rechecks,
                                  const Results& results) {
  v1::Staleness stale;
  std::optional<v1::Plan> plan;
  for (const auto& [trial, cached] : rechecks) {
    const auto now = results.find(trial);
    // A result that the machine may have caused says nothing about the cache.
    if (now == results.end() || now->second.transient() ||
        now->second.verdict() == v1::VERDICT_ERROR || HaveSameOutcome(cached, now->second)) {
      continue;
    }
    stale.set_count(stale.count() + 1);
    if (stale.results_size() == kMostListedStale) continue;
    if (!plan) plan = TRY(farm.blobs.ReadMessage<v1::Plan>(stored.plan));
    v1::StaleResult& entry = *stale.add_results();
    entry.set_subject(NameOfTrial(trial, *plan));
    entry.set_cached(cached.verdict());
    entry.set_now(now->second.verdict());
  }
  std::ranges::sort(*stale.mutable_results(), {}, &v1::StaleResult::subject);
  return stale;
}

}  // namespace

Expected<bool> DropStaleResults(Farm& farm, const StoredRun& stored) {
  const std::string& run = stored.run.id();
  bool has_dropped = false;
  for (const auto& [toolchain, column] : stored.columns) {
    if (column.progress.rechecked() == 0 || column.progress.has_stale()) continue;
    const Results results = TRY(farm.runs.LoadResults(run, toolchain));
    const v1::Staleness stale =
        TRY(FindStale(farm, stored, TRY(farm.runs.LoadRechecks(run, toolchain)), results));
    if (stale.count() == 0) continue;

    spdlog::warn("run {}: the cache of {} is stale, and is dropped", run, toolchain);
    std::vector<std::string> reused;
    for (const auto& [trial, result] : results) {
      if (result.cached()) reused.push_back(trial);
    }
    // The note comes last, so that a driver that takes over in between does it all again.
    TRY(farm.runs.DropCache(column.progress.fingerprint()));
    TRY(farm.runs.ForgetResults(run, toolchain, reused));
    TRY(farm.runs.NoteStale(run, toolchain, stale));
    has_dropped = true;
  }
  return has_dropped;
}

}  // namespace opgrid
