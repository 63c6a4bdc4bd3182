#include "coordinator/runs/run_driver.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "coordinator/replay/replay.h"
#include "coordinator/runs/baselines.h"
#include "coordinator/runs/dependent_runs.h"
#include "coordinator/runs/head_start.h"
#include "coordinator/runs/matrix.h"
#include "coordinator/runs/rechecks.h"
#include "coordinator/survey/survey_plan.h"
#include "shared/base/text.h"
#include "shared/planning/planner.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Other runs are never in memory with more than one column.
bool NeedsWholeReport(const v1::Submission& submission) {
  return submission.has_baseline_report() || submission.errand().join();
}

void ClearActivities(v1::Run& run) {
  for (v1::ToolchainProgress& progress : *run.mutable_toolchains()) progress.clear_activity();
}

Expected<v1::Plan> PlanFor(const v1::Submission& submission, const BlobStore& blobs,
                           PlanSettings settings, const std::stop_token& stop) {
  settings.max_error = submission.max_error();
  settings.models_only = submission.models_only();
  settings.keep_outputs = submission.keep_outputs();
  settings.optimise = submission.optimise();
  v1::Plan plan =
      TRY(BuildPlan({std::from_range, submission.models()},
                    {std::from_range, submission.input_options()}, blobs, stop, settings));
  if (submission.has_survey())
    TRY(AddSurveyCases(submission.survey(), blobs, settings.reuse, stop, plan));
  return plan;
}

}  // namespace

Expected<bool> RunDriver::Advance(Clock::time_point now, const std::stop_token& stop) {
  Expected<bool> ended = Proceed(now, stop);
  if (!ended && submission_ && NamesLostBlob(ended.error().message) &&
      losses_.NoteFailure(ended.error().message)) {
    ended = Proceed(now, stop);
  }
  if (ended) {
    failures_.clear();
    return ended;
  }
  provisioner_.RenewPatience();
  const auto& [kind, message] = ended.error();
  if (kind == Error::Kind::kUnavailable || kind == Error::Kind::kFull) return ended;
  failures_.push_back(message);
  if (failures_.size() < kMostFailures) return ended;
  // The first names the cause: a damaged blob is only missing from then on.
  TRY(EndWithoutMatrix(TRY(farm_.runs.Load(id_)), v1::RUN_STATE_FAILED, failures_.front()));
  return true;
}

Expected<bool> RunDriver::Proceed(Clock::time_point now, const std::stop_token& stop) {
  while (true) {
    const StoredRun stored = TRY(farm_.runs.Load(id_));
    if (IsFinal(stored.run.state())) return true;
    if (!submission_) submission_ = TRY(farm_.blobs.ReadMessage<v1::Submission>(stored.submission));
    if (!farm_.blobs.Has(stored.submission)) TRY(farm_.blobs.PutMessage(*submission_));
    if (stop.stop_requested() && !stored.cancelled) return false;

    const std::vector<std::string> due = pursuit_.ListDue(stored, *submission_, now);
    const std::set<std::string> awaited = pursuit_.Awaited();
    if (stored.plan.empty()) {
      TRY(Shard(stored, stop));
    } else if (losses_.IsPending()) {
      TRY(Repair(stored, stop));
    } else if (stored.cancelled || (due.empty() && awaited.empty())) {
      TRY(Finish(stored, stop));
    } else if (!due.empty()) {
      TRY(pursuit_.Pursue(stored, *submission_, due, now, stop));
    } else if (!TRY(provisioner_.Review(stored, *submission_, awaited, now))) {
      return false;
    }
  }
}

Expected<> RunDriver::Shard(const StoredRun& stored, const std::stop_token& stop) {
  if (stored.cancelled) return EndWithoutMatrix(stored, v1::RUN_STATE_CANCELLED);
  if (submission_->has_errand()) {
    return farm_.runs.SetPlan(id_, TRY(PlanOfParent(farm_, submission_->errand())));
  }
  HeadStart head_start(farm_, id_, *submission_);
  const PlanSettings settings{
      .reuse = !submission_->no_cache(),
      // Whatever stands in its way is met again, and reported, once the plan is whole.
      .on_growth = [&](const v1::Plan& beginning) { std::ignore = head_start.Queue(beginning); }};
  const Expected<v1::Plan> plan = PlanFor(*submission_, farm_.blobs, settings, stop);
  if (stop.stop_requested()) return {};
  if (!plan && plan.error().kind == Error::Kind::kInvalid) {
    return EndWithoutMatrix(stored, v1::RUN_STATE_REJECTED, plan.error().message);
  }
  if (!plan) return std::unexpected(plan.error());
  const std::string digest = TRY(farm_.blobs.PutMessage(*plan));
  if (farm_.settings.sync) TRY(farm_.blobs.SyncAll());
  return farm_.runs.SetPlan(id_, digest);
}

Expected<> RunDriver::Repair(const StoredRun& stored, const std::stop_token& stop) {
  const Losses::Pending lost = losses_.TakePending();
  pursuit_.Forget();
  spdlog::warn("run {} has lost blobs, and makes them again", id_);
  if (lost.needs_sharding) {
    // Only the models that have lost something are sharded, which gives the same blobs as before.
    const Expected<v1::Plan> plan = PlanFor(*submission_, farm_.blobs, {.reuse = true}, stop);
    if (!plan && plan.error().kind == Error::Kind::kFull) TRY(plan);
    if (!plan) {
      spdlog::warn("run {} cannot: {}", id_, plan.error().message);
      losses_.GiveUp();
      return {};
    }
    if (!farm_.blobs.Has(stored.plan)) TRY(farm_.blobs.PutMessage(*plan));
    if (farm_.settings.sync) TRY(farm_.blobs.SyncAll());
  }
  for (const auto& [toolchain, trials] : lost.results) {
    TRY(farm_.runs.ForgetResults(id_, toolchain, trials));
  }
  return {};
}

Expected<> RunDriver::Finish(const StoredRun& stored, const std::stop_token& stop) {
  const FairSemaphore::Permit permit(farm_.replays, stop);
  if (!stored.cancelled && TRY(DropStaleResults(farm_, stored))) {
    pursuit_.Forget();
    return {};
  }
  v1::Report report;
  *report.mutable_run() = stored.run;
  report.mutable_run()->set_state(stored.cancelled ? v1::RUN_STATE_CANCELLED
                                                   : v1::RUN_STATE_FINISHED);
  *report.mutable_plan() = TRY(ReadPlan(stored.plan, farm_.blobs));
  Derivations derivations(farm_.blobs, id_);
  Replay replay(farm_.runs, stored, derivations);
  if (stored.cancelled) replay.GiveUp("the run was cancelled");
  if (!stored.cancelled) replay.WatchForLosses(farm_.blobs, losses_);
  const FollowUpContext context = ContextFor(*submission_, report.plan(), replay, farm_.blobs);
  ReportWriter writer(farm_.blobs);
  for (const std::string& toolchain : submission_->toolchains()) {
    if (!NeedsWholeReport(*submission_)) TRY(writer.SetAside(report));
    ColumnDraft draft = TRY(BuildColumn(toolchain, context));
    *report.add_columns() = std::move(draft.column);
    report.mutable_fixes()->Add(draft.fixes.begin(), draft.fixes.end());
    replay.Forget(toolchain);
    if (!TRY(replay.TakeWanted()).empty() || losses_.IsPending() ||
        (derivations.HasMissing() && !stored.cancelled)) {
      pursuit_.Forget();
      return {};
    }
  }
  // Results may have come in since `stored` was read, and the counts must include them.
  *report.mutable_run()->mutable_toolchains() = TRY(farm_.runs.Load(id_)).run.toolchains();
  ClearActivities(*report.mutable_run());
  TRY(submission_->has_errand() ? JoinColumns(farm_, submission_->errand(), report)
                                : CompareWithBaseline(farm_, *submission_, report));
  return End(report, writer);
}

Expected<> RunDriver::EndWithoutMatrix(const StoredRun& stored, v1::RunState state,
                                       const std::string& failure) {
  v1::Report report;
  *report.mutable_run() = stored.run;
  ClearActivities(*report.mutable_run());
  report.mutable_run()->set_state(state);
  report.mutable_run()->set_failure(ValidUtf8(failure));
  ReportWriter writer(farm_.blobs);
  return End(report, writer);
}

Expected<> RunDriver::End(v1::Report& report, ReportWriter& writer) {
  v1::Run& run = *report.mutable_run();
  run.clear_hindrance();
  const std::string digest = TRY(writer.Finish(report));
  const bool is_bad_night = !run.suite().empty() && (run.regressions() > 0 || !run.complete());
  TRY(farm_.runs.End(run, digest, farm_.settings.has_webhook && is_bad_night));
  if (submission_ && submission_->has_errand()) TRY(farm_.runs.ForgetDependentRun(id_));
  spdlog::info("run {} {}: {}, {}", id_, WordFor(run.state()), Count(run.findings(), "finding"),
               Count(run.errors(), "error"));
  return {};
}

}  // namespace opgrid
