#include "coordinator/runs/run_driver.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "coordinator/runs/baselines.h"
#include "coordinator/runs/matrix.h"
#include "coordinator/runs/supply.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/planning/planner.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

v1::Report ReportWithoutPlan(const v1::Run& run) {
  v1::Report report;
  *report.mutable_run() = run;
  return report;
}

const ColumnState* FindColumn(const StoredRun& stored, const std::string& toolchain) {
  const auto found = stored.columns.find(toolchain);
  return found == stored.columns.end() ? nullptr : &found->second;
}

}  // namespace

Expected<bool> RunDriver::Advance(Clock::time_point now, const std::stop_token& stop_sharding) {
  while (true) {
    const StoredRun stored = TRY(farm_.runs.Load(id_));
    if (IsFinal(stored.run.state())) return true;
    if (!submission_) submission_ = TRY(farm_.blobs.ReadMessage<v1::Submission>(stored.submission));
    if (stop_sharding.stop_requested() && !stored.cancelled) return false;
    if (stored.plan.empty()) {
      TRY(Shard(stored, stop_sharding));
      continue;
    }
    if (!plan_) plan_ = TRY(farm_.blobs.ReadMessage<v1::Plan>(stored.plan));

    const auto has_drained = [&](const std::string& toolchain) {
      const ColumnState* column = FindColumn(stored, toolchain);
      return column != nullptr && !column->IsBusy();
    };
    if (!awaited_ || stored.cancelled || std::ranges::any_of(*awaited_, has_drained)) {
      TRY(QueueOrEnd(stored, stop_sharding));
    } else if (!TRY(ReviewToolchains(stored, now))) {
      return false;
    }
  }
}

Expected<> RunDriver::Shard(const StoredRun& stored, const std::stop_token& stop) {
  if (stored.cancelled) return End(ReportWithoutPlan(stored.run), v1::RUN_STATE_CANCELLED);
  const Expected<v1::Plan> plan =
      BuildPlan({std::from_range, submission_->models()},
                {std::from_range, submission_->input_options()}, farm_.blobs, stop);
  if (plan) return farm_.runs.SetPlan(id_, TRY(farm_.blobs.PutMessage(*plan)));
  if (stop.stop_requested()) return {};
  const bool is_invalid = plan.error().kind == Error::Kind::kInvalid;
  return End(ReportWithoutPlan(stored.run),
             is_invalid ? v1::RUN_STATE_REJECTED : v1::RUN_STATE_FAILED, plan.error().message);
}

Expected<bool> RunDriver::ReviewToolchains(const StoredRun& stored, Clock::time_point now) {
  const std::vector<v1::Offer> offers = TRY(farm_.workers.Offers(submission_->pool()));
  bool changed = false;
  for (const std::string& toolchain : *awaited_) {
    const ColumnState* column = FindColumn(stored, toolchain);
    const Supply supply =
        FindSupply(offers, toolchain, column == nullptr ? "" : column->progress.fingerprint());
    if (supply.ready != nullptr || supply.coming) {
      unserved_since_.erase(toolchain);
      if (column != nullptr || supply.ready == nullptr) continue;
      TRY(farm_.runs.Pin(id_, submission_->pool(), *supply.ready));
      changed = true;
    } else if (const auto reason = ReasonToAbandon(toolchain, supply, now)) {
      TRY(farm_.runs.Abandon(id_, toolchain, *reason));
      changed = true;
    }
  }
  return changed;
}

std::optional<std::string> RunDriver::ReasonToAbandon(const std::string& toolchain,
                                                      const Supply& supply, Clock::time_point now) {
  if (!supply.fault.empty()) return supply.fault;
  // A toolchain that only a follow-up wants is not worth holding up the run for.
  if (!std::ranges::contains(submission_->toolchains(), toolchain)) {
    return std::format("no worker offers {}", toolchain);
  }
  const Clock::time_point since = unserved_since_.try_emplace(toolchain, now).first->second;
  if (now - since < farm_.settings.patience) return std::nullopt;
  if (supply.changed) return std::format("{} changed during the run; submit again", toolchain);
  return std::format("no worker offered {} for {}", toolchain,
                     FormatDuration(farm_.settings.patience));
}

Expected<> RunDriver::QueueOrEnd(const StoredRun& stored, const std::stop_token& stop) {
  Replay replay = TRY(Replay::Load(farm_.runs, stored));
  if (stored.cancelled) replay.GiveUp("the run was cancelled");
  Derivations derivations(farm_.blobs, id_);
  v1::Report report = TRY(BuildMatrix(stored.run, {*plan_, replay, derivations, farm_.blobs}));
  if (stored.cancelled || (replay.wanted().empty() && !derivations.HasWishes())) {
    // Results may have come in since `stored` was read, and the counts must include them.
    *report.mutable_run() = TRY(farm_.runs.Load(id_)).run;
    return End(std::move(report),
               stored.cancelled ? v1::RUN_STATE_CANCELLED : v1::RUN_STATE_FINISHED);
  }

  std::set<std::string> awaited;
  for (const auto& [toolchain, trials] : replay.wanted()) {
    awaited.insert(toolchain);
    if (FindColumn(stored, toolchain) == nullptr) continue;
    TRY(farm_.queue.Enqueue(id_, toolchain, trials, !submission_->no_cache()));
    farm_.jobs_queued.Notify();
  }
  if (derivations.HasWishes()) {
    // The next replay asks for the new trials' results.
    awaited_.reset();
    return derivations.Fulfil(stop);
  }
  awaited_ = std::move(awaited);
  return {};
}

Expected<> RunDriver::End(v1::Report report, v1::RunState state, const std::string& failure) {
  v1::Run& run = *report.mutable_run();
  run.set_state(state);
  run.set_failure(ValidUtf8(failure));
  run.set_findings(CountCells(report, IsFinding));
  run.set_errors(
      CountCells(report, [](v1::Verdict verdict) { return verdict == v1::VERDICT_ERROR; }));
  TRY(ConcludeRun(farm_, *submission_, report));
  TRY(farm_.runs.End(run, TRY(farm_.blobs.PutMessage(report))));
  spdlog::info("run {} {}: {}, {}", id_, WordFor(state), Count(run.findings(), "finding"),
               Count(run.errors(), "error"));
  farm_.runs_changed.Notify();
  return {};
}

}  // namespace opgrid
