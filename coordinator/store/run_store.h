#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/store/state.h"
#include "opgrid/v1/run.pb.h"
#include "opgrid/v1/worker.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// One toolchain's part of an unfinished run.
struct ColumnState {
  /// Unset if the column was abandoned before any worker offered the toolchain.
  std::optional<v1::Offer> pinned;
  v1::ToolchainProgress progress;

  bool IsAbandoned() const { return !progress.abandoned().empty(); }
  bool IsBusy() const { return !IsAbandoned() && progress.done() < progress.jobs(); }
};

struct StoredRun {
  /// With its present state and progress.
  v1::Run run;
  /// Digests. The plan is empty during sharding, and the report until the run ends.
  std::string submission;
  std::string plan;
  std::string report;
  bool cancelled = false;
  /// By toolchain. Follow-ups may add toolchains that were not submitted.
  std::map<std::string, ColumnState> columns;
};

/// Results by the digest of their trial.
using Results = std::unordered_map<std::string, v1::Result>;

struct ClaimedRun {
  std::string id;
  bool cancelled = false;
};

/// Every change is safe to repeat, and safe when two coordinators make it at once.
class RunStore {
 public:
  enum class Which { kAll, kUnfinished };

  explicit RunStore(State& state) : state_(state) {}

  Expected<> Create(const v1::Run& run, const std::string& submission);
  /// Newest first. A limit of 0 is none.
  Expected<std::vector<std::string>> List(Which which, size_t limit = 0);
  Expected<StoredRun> Load(const std::string& run);
  /// The runs submitted before that one, newest first, without the progress of unfinished ones. An
  /// empty `before` starts at the newest.
  Expected<std::vector<StoredRun>> LoadBefore(const std::string& before, size_t count);
  /// Those that have a complete run.
  Expected<std::vector<std::string>> ListSuites();
  Expected<Results> LoadResults(const std::string& run, const std::string& toolchain);
  /// The same for these trials only.
  Expected<Results> FindResults(const std::string& run, const std::string& toolchain,
                                const std::set<std::string>& trials);
  /// What the cache held for the trials that were run again to check it.
  Expected<Results> LoadRechecks(const std::string& run, const std::string& toolchain);
  /// The result that the trial would be given if it were queued now. Nothing if it would have to
  /// run.
  Expected<std::optional<v1::Result>> PeekCache(const std::string& fingerprint,
                                                const std::string& trial);

  /// Takes or renews the right to drive each run that no other has. That only saves work:
  /// correctness does not need it. A gap between these calls also marks an outage, after which
  /// workers get `lease` to be heard again.
  Expected<std::vector<ClaimedRun>> Claim(const std::string& driver,
                                          std::chrono::milliseconds lease);
  Expected<> Release(const std::string& run, const std::string& driver);

  /// Shows in the run's `hindrance` for the next few seconds. An empty `run` stands for all.
  void NoteStall(const std::string& run, const std::string& message);

  Expected<> SetPlan(const std::string& run, const std::string& plan);

  /// The first offer pinned for a toolchain stays.
  Expected<> Pin(const std::string& run, const std::string& pool, const v1::Offer& offer);
  /// Empties a column that is pinned to `old_fingerprint`, and pins the offer.
  Expected<> RestartColumn(const std::string& run, const std::string& pool,
                           const std::string& old_fingerprint, const v1::Offer& offer);
  Expected<> NoteDisagreement(const std::string& run, const std::string& toolchain,
                              const std::string& text);
  Expected<> NoteActivity(const std::string& run, const std::string& toolchain,
                          const v1::Activity& activity);
  /// The column uses the cache no more.
  Expected<> NoteStale(const std::string& run, const std::string& toolchain,
                       const v1::Staleness& stale);
  /// From the column and from the cache.
  Expected<> ForgetResults(const std::string& run, const std::string& toolchain,
                           const std::vector<std::string>& trials);
  Expected<> DropCache(const std::string& fingerprint);
  /// Withdraws the column's outstanding jobs.
  Expected<> Abandon(const std::string& run, const std::string& toolchain,
                     const std::string& reason);
  Expected<> Cancel(const std::string& run);
  Expected<> End(const v1::Run& run, const std::string& report, bool needs_notice = false);

  /// A run that ended with `needs_notice`, or empty. It comes back after `lease` unless dropped.
  Expected<std::string> ClaimNotice(std::chrono::milliseconds lease);
  Expected<> DropNotice(const std::string& run);

  /// Gives an ended run another report. False if it no longer has `old_report`.
  Expected<bool> Revise(const v1::Run& run, const std::string& old_report,
                        const std::string& report);
  Expected<> ForgetDependentRun(const std::string& run);

 private:
  Expected<Results> Scan(std::string_view operation, const std::string& run,
                         const std::string& toolchain);

  State& state_;
  std::mutex mutex_;
  /// One that Redis would not take, as when its own disk is full.
  std::string unwritten_stall_;
  std::chrono::steady_clock::time_point stalled_until_;
};

}  // namespace opgrid
