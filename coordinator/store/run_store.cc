#include "coordinator/store/run_store.h"

#include <google/protobuf/util/time_util.h>

#include <cstdlib>
#include <ranges>

#include "coordinator/store/job_queue.h"
#include "shared/base/text.h"

namespace opgrid {
namespace {

using google::protobuf::util::TimeUtil;
using Fields = std::map<std::string, std::string>;

// How long a dead coordinator's runs wait for another.
constexpr std::chrono::milliseconds kClaimTime{4000};
constexpr std::chrono::milliseconds kStallTime{6000};
constexpr size_t kTrialsPerCall = 1000;

Fields ToFields(Reply hash) {
  Fields fields;
  for (const auto pair : std::views::chunk(hash.elements, 2)) {
    fields[pair[0].text] = std::move(pair[1].text);
  }
  return fields;
}

int64_t ToNumber(const std::string& text) { return std::strtoll(text.c_str(), nullptr, 10); }

Expected<ColumnState> ToColumn(const std::string& toolchain, Fields fields) {
  ColumnState column;
  if (fields.contains("offer")) column.pinned = TRY(ParseStored<v1::Offer>(fields["offer"]));
  column.progress.set_toolchain(toolchain);
  column.progress.set_fingerprint(fields["fingerprint"]);
  column.progress.set_jobs(ToNumber(fields["jobs"]));
  column.progress.set_done(ToNumber(fields["done"]));
  column.progress.set_cached(ToNumber(fields["cached"]));
  column.progress.set_abandoned(fields["abandoned"]);
  column.progress.set_restarts(ToNumber(fields["restarts"]));
  column.progress.set_disagreement(fields["disagreement"]);
  column.progress.set_rechecked(ToNumber(fields["rechecked"]));
  if (fields.contains("stale")) {
    *column.progress.mutable_stale() = TRY(ParseStored<v1::Staleness>(fields["stale"]));
  }
  if (fields.contains("activity"))
    *column.progress.mutable_activity() = TRY(ParseStored<v1::Activity>(fields["activity"]));
  return column;
}

Expected<StoredRun> ToRun(Fields fields) {
  StoredRun stored{.run = TRY(ParseStored<v1::Run>(fields["run"])),
                   .submission = fields["submission"],
                   .plan = fields["plan"],
                   .report = fields["report"],
                   .cancelled = fields.contains("cancelled")};
  *stored.run.mutable_submitted() =
      TimeUtil::MillisecondsToTimestamp(ToNumber(fields["submitted"]));
  if (fields.contains("ended")) {
    *stored.run.mutable_ended() = TimeUtil::MillisecondsToTimestamp(ToNumber(fields["ended"]));
  } else {
    stored.run.set_state(stored.plan.empty() ? v1::RUN_STATE_SHARDING : v1::RUN_STATE_RUNNING);
  }
  return stored;
}

}  // namespace

Expected<> RunStore::Create(const v1::Run& run, const std::string& submission) {
  return state_.ChangeDurably("create_run", {run.id(), run.SerializeAsString(), submission});
}

Expected<std::vector<std::string>> RunStore::List(Which which, size_t limit) {
  return state_
      .Apply("list_runs", {which == Which::kUnfinished ? "unfinished" : "all",
                           std::to_string(static_cast<int64_t>(limit) - 1)})
      .transform(Texts);
}

Expected<StoredRun> RunStore::Load(const std::string& run) {
  // A colon would lead to one of the run's other keys.
  if (run.contains(':')) return NotFound("there is no run '{}'", run);
  Reply reply = TRY(state_.Apply("load_run", {run}));
  Fields fields = ToFields(std::move(reply.elements[0]));
  if (fields.empty()) return NotFound("there is no run '{}'", run);

  StoredRun stored = TRY(ToRun(std::move(fields)));
  if (stored.run.has_ended()) return stored;

  stored.run.set_hindrance(reply.elements[2].text);
  if (const std::scoped_lock lock(mutex_); std::chrono::steady_clock::now() < stalled_until_) {
    stored.run.set_hindrance(unwritten_stall_);
  }
  for (Reply& column : reply.elements[1].elements) {
    const std::string& toolchain = column.elements[0].text;
    stored.columns[toolchain] = TRY(ToColumn(toolchain, ToFields(std::move(column.elements[1]))));
  }
  for (v1::ToolchainProgress& progress : *stored.run.mutable_toolchains()) {
    const auto column = stored.columns.find(progress.toolchain());
    if (column != stored.columns.end()) progress = column->second.progress;
  }
  return stored;
}

Expected<std::vector<StoredRun>> RunStore::LoadBefore(const std::string& before, size_t count) {
  Reply reply = TRY(state_.Apply("load_runs", {before, std::to_string(count)}));
  if (reply.elements[0].integer == 0) return NotFound("there is no run '{}'", before);
  std::vector<StoredRun> runs;
  for (Reply& hash : reply.elements[1].elements) {
    if (!hash.elements.empty()) runs.push_back(TRY(ToRun(ToFields(std::move(hash)))));
  }
  return runs;
}

Expected<std::vector<std::string>> RunStore::ListSuites() {
  return state_.Apply("list_suites").transform(Texts);
}

Expected<Results> RunStore::LoadResults(const std::string& run, const std::string& toolchain) {
  return Scan("scan_results", run, toolchain);
}

Expected<Results> RunStore::FindResults(const std::string& run, const std::string& toolchain,
                                        const std::set<std::string>& trials) {
  Results results;
  for (const auto some : std::views::chunk(trials, kTrialsPerCall)) {
    Redis::Arguments arguments = {run, toolchain};
    arguments.append_range(some);
    const Reply reply = TRY(state_.Apply("find_results", arguments));
    for (const auto& [trial, found] : std::views::zip(some, reply.elements)) {
      if (!found.text.empty()) results[trial] = TRY(ParseStored<v1::Result>(found.text));
    }
  }
  return results;
}

Expected<Results> RunStore::LoadRechecks(const std::string& run, const std::string& toolchain) {
  return Scan("scan_rechecks", run, toolchain);
}

Expected<Results> RunStore::Scan(std::string_view operation, const std::string& run,
                                 const std::string& toolchain) {
  Results results;
  std::string cursor = "0";
  do {
    Reply page = TRY(state_.Apply(operation, {run, toolchain, cursor}));
    cursor = page.elements[0].text;
    for (const auto pair : std::views::chunk(page.elements[1].elements, 2)) {
      if (!pair[1].text.empty())
        results[std::move(pair[0].text)] = TRY(ParseStored<v1::Result>(pair[1].text));
    }
  } while (cursor != "0");
  return results;
}

Expected<std::optional<v1::Result>> RunStore::PeekCache(const std::string& fingerprint,
                                                        const std::string& trial) {
  const Reply reply = TRY(state_.Apply("peek_cache", {fingerprint, trial}));
  if (reply.text.empty()) return std::nullopt;
  return TRY(ParseStored<v1::Result>(reply.text));
}

Expected<std::vector<ClaimedRun>> RunStore::Claim(const std::string& driver,
                                                  std::chrono::milliseconds lease) {
  const Reply reply = TRY(state_.Apply(
      "claim_runs", {driver, std::to_string(kClaimTime.count()), std::to_string(lease.count())}));
  std::vector<ClaimedRun> runs;
  runs.reserve(reply.elements.size());
  for (const Reply& run : reply.elements) {
    runs.push_back({run.elements[0].text, run.elements[1].integer != 0});
  }
  return runs;
}

void RunStore::NoteStall(const std::string& run, const std::string& message) {
  const std::string text = ValidUtf8(message);
  const Expected<> written =
      state_.Change("note_stall", {run, text, std::to_string(kStallTime.count())});
  if (written || written.error().kind != Error::Kind::kFull) return;
  const std::scoped_lock lock(mutex_);
  unwritten_stall_ = written.error().message;
  stalled_until_ = std::chrono::steady_clock::now() + kStallTime;
}

Expected<> RunStore::Release(const std::string& run, const std::string& driver) {
  return state_.Change("release_run", {run, driver});
}

Expected<> RunStore::SetPlan(const std::string& run, const std::string& plan) {
  return state_.Change("set_plan", {run, plan});
}

Expected<> RunStore::Pin(const std::string& run, const std::string& pool, const v1::Offer& offer) {
  const QueueName queue{pool, offer.toolchain(), offer.fingerprint()};
  return state_.Change(
      "pin", {run, offer.toolchain(), offer.SerializeAsString(), offer.fingerprint(), queue.Key()});
}

Expected<> RunStore::RestartColumn(const std::string& run, const std::string& pool,
                                   const std::string& old_fingerprint, const v1::Offer& offer) {
  const QueueName queue{pool, offer.toolchain(), offer.fingerprint()};
  return state_.Change("restart_column",
                       {run, offer.toolchain(), old_fingerprint, offer.SerializeAsString(),
                        offer.fingerprint(), queue.Key()});
}

Expected<> RunStore::NoteDisagreement(const std::string& run, const std::string& toolchain,
                                      const std::string& text) {
  return state_.Change("annotate_column", {run, toolchain, "disagreement", text});
}

Expected<> RunStore::NoteActivity(const std::string& run, const std::string& toolchain,
                                  const v1::Activity& activity) {
  return state_.Change("annotate_column",
                       {run, toolchain, "activity", activity.SerializeAsString()});
}

Expected<> RunStore::NoteStale(const std::string& run, const std::string& toolchain,
                               const v1::Staleness& stale) {
  return state_.Change("annotate_column", {run, toolchain, "stale", stale.SerializeAsString()});
}

Expected<> RunStore::ForgetResults(const std::string& run, const std::string& toolchain,
                                   const std::vector<std::string>& trials) {
  for (const auto some : std::views::chunk(trials, kTrialsPerCall)) {
    Redis::Arguments arguments = {run, toolchain, CachedMark()};
    arguments.append_range(some);
    TRY(state_.Change("forget_results", arguments));
  }
  return {};
}

Expected<> RunStore::DropCache(const std::string& fingerprint) {
  return state_.Change("drop_cache", {fingerprint});
}

Expected<> RunStore::Abandon(const std::string& run, const std::string& toolchain,
                             const std::string& reason) {
  return state_.Change("abandon", {run, toolchain, reason});
}

Expected<> RunStore::Cancel(const std::string& run) { return state_.Change("cancel_run", {run}); }

Expected<> RunStore::End(const v1::Run& run, const std::string& report, bool needs_notice) {
  return state_.Change(
      "end_run", {run.id(), run.SerializeAsString(), report, run.complete() ? run.suite() : "",
                  needs_notice ? "notice" : ""});
}

Expected<std::string> RunStore::ClaimNotice(std::chrono::milliseconds lease) {
  return TRY(state_.Apply("claim_notice", {std::to_string(lease.count())})).text;
}

Expected<> RunStore::DropNotice(const std::string& run) {
  return state_.Change("drop_notice", {run});
}

Expected<bool> RunStore::Revise(const v1::Run& run, const std::string& old_report,
                                const std::string& report) {
  return TRY(state_.Apply("revise_run", {run.id(), old_report, run.SerializeAsString(), report}))
             .integer != 0;
}

Expected<> RunStore::ForgetDependentRun(const std::string& run) {
  constexpr std::chrono::milliseconds kGrace = std::chrono::hours(1);
  return state_.Change("forget_dependent_run", {run, std::to_string(kGrace.count())});
}

}  // namespace opgrid
