#include "coordinator/runs/pursuit.h"

#include <algorithm>
#include <ranges>

#include "coordinator/runs/early_answers.h"
#include "coordinator/runs/matrix.h"

namespace opgrid {
namespace {

// Looking at a column before its jobs are done starts follow-ups sooner, but is work done twice.
// These rests keep it to a small share of the run's time, however large the column is.
constexpr int kRestPerReplay = 19;
constexpr int kRestPerDerivation = 3;

}  // namespace

std::vector<std::string> Pursuit::ListDue(const StoredRun& stored, const v1::Submission& submission,
                                          Clock::time_point now) const {
  const auto has_news = [&](const auto& awaited) {
    const auto& [toolchain, done_before] = awaited;
    const auto column = stored.columns.find(toolchain);
    return column != stored.columns.end() &&
           (!column->second.IsBusy() ||
            (column->second.progress.done() > done_before && now >= rests_until_));
  };
  const auto is_due = [&](const std::string& toolchain) {
    const auto column = columns_.find(toolchain);
    return column == columns_.end() || !column->second.awaited ||
           std::ranges::any_of(*column->second.awaited, has_news);
  };
  return {std::from_range, submission.toolchains() | std::views::filter(is_due)};
}

std::set<std::string> Pursuit::Awaited() const {
  std::set<std::string> toolchains;
  for (const Column& column : std::views::values(columns_)) {
    if (column.awaited) toolchains.insert_range(std::views::keys(*column.awaited));
  }
  return toolchains;
}

Expected<> Pursuit::Pursue(const StoredRun& stored, const v1::Submission& submission,
                           const std::vector<std::string>& toolchains, Clock::time_point now,
                           const std::stop_token& stop) {
  Derivations derivations(farm_.blobs, stored.run.id(), &losses_);
  const Clock::time_point start = Clock::now();
  TRY(QueueJobs(stored, submission, toolchains, derivations));
  const Clock::time_point queued = Clock::now();
  if (derivations.HasMissing() && !losses_.IsPending()) {
    TRY(derivations.Fulfil(stop));
    if (farm_.settings.sync) TRY(farm_.blobs.SyncAll());
  }
  rests_until_ = std::max(rests_until_, now + kRestPerReplay * (queued - start) +
                                            kRestPerDerivation * (Clock::now() - queued));
  return {};
}

Expected<> Pursuit::QueueJobs(const StoredRun& stored, const v1::Submission& submission,
                              const std::vector<std::string>& toolchains,
                              Derivations& derivations) {
  const FairSemaphore::Permit permit(farm_.replays, std::stop_token());
  v1::Plan plan;
  bool has_plan = false;
  for (const std::string& toolchain : toolchains) {
    Column& column = columns_[toolchain];
    column.awaited.reset();
    // Its searches were for findings of the toolchain as it was before.
    if (const auto state = stored.columns.find(toolchain);
        state != stored.columns.end() && state->second.progress.restarts() != column.restarts) {
      column = {.restarts = state->second.progress.restarts()};
    }
    Replay replay(farm_.runs, stored, derivations);
    replay.WatchForLosses(farm_.blobs, losses_);
    if (!submission.no_cache()) replay.AllowLookingAhead();
    const FollowUpContext context = ContextFor(submission, plan, replay, farm_.blobs);
    const size_t unanswered = derivations.unanswered();
    const bool is_searching = !column.searches.empty();
    if (is_searching) {
      replay.Restrict(column.asked);
      ResumeSearches(column, context);
    } else {
      if (!std::exchange(has_plan, true)) plan = TRY(ReadPlan(stored.plan, farm_.blobs));
      TRY(ReplayColumn(stored, toolchain, context));
    }
    TRY(QueueWanted(stored, submission, TRY(replay.TakeWanted()), column));
    // The new trials need their results, and the end of the searches needs a whole replay.
    if (derivations.unanswered() > unanswered || (is_searching && column.searches.empty()))
      column.awaited.reset();
  }
  return {};
}

Expected<> Pursuit::ReplayColumn(const StoredRun& stored, const std::string& toolchain,
                                 const FollowUpContext& context) {
  ColumnDraft draft = TRY(BuildColumn(toolchain, context));
  Column& column = columns_[toolchain];
  column = {.searches = std::move(draft.open_searches), .restarts = column.restarts};
  AddEarlyAnswers(draft, context);
  const auto state = stored.columns.find(toolchain);
  if (state != stored.columns.end() &&
      state->second.progress.activity().SerializeAsString() != draft.activity.SerializeAsString()) {
    // A full Redis refuses it, and the run must go on.
    std::ignore = farm_.runs.NoteActivity(stored.run.id(), toolchain, draft.activity);
  }
  return {};
}

void Pursuit::ResumeSearches(Column& column, const FollowUpContext& context) {
  context.answers.LookAhead(true);
  std::erase_if(column.searches,
                [&](const OpenSearch& search) { return !IsNotYet(search(context)); });
}

Expected<> Pursuit::QueueWanted(const StoredRun& stored, const v1::Submission& submission,
                                const Replay::Wanted& wanted, Column& column) {
  std::map<std::string, uint64_t> awaited;
  for (const auto& [toolchain, trials] : wanted) {
    awaited[toolchain] = 0;
    if (!column.searches.empty()) column.asked[toolchain].insert_range(trials);
    if (!stored.columns.contains(toolchain)) continue;
    awaited[toolchain] = stored.columns.at(toolchain).progress.done();
    TRY(farm_.queue.Enqueue(stored.run.id(), toolchain, trials, !submission.no_cache(),
                            submission.recheck()));
  }
  column.awaited = std::move(awaited);
  return {};
}

}  // namespace opgrid
