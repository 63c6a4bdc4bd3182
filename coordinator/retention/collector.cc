#include "coordinator/retention/collector.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include "coordinator/retention/marker.h"
#include "coordinator/retention/stored_format.h"
#include "opgrid/v1/derivation.pb.h"
#include "report/analysis/families.h"
#include "shared/base/text.h"
#include "shared/blobs/blob_store.h"
#include "shared/blobs/stored_files.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using std::chrono::milliseconds;
using Time = std::chrono::system_clock::time_point;

milliseconds SinceEpoch(const google::protobuf::Timestamp& time) {
  return milliseconds(google::protobuf::util::TimeUtil::TimestampToMilliseconds(time));
}

void Tally(const StoredFile& file, v1::Holdings& holdings) {
  holdings.set_files(holdings.files() + 1);
  holdings.set_bytes(holdings.bytes() + file.bytes);
}

/// A suite's runs follow each other separately for each family of toolchains. `seen` holds those
/// of the newer runs.
bool IsNewestOfALineage(const v1::Run& run, std::set<std::pair<std::string, std::string>>& seen) {
  if (!run.complete() || run.suite().empty()) return false;
  const size_t before = seen.size();
  for (const v1::ToolchainProgress& column : run.toolchains()) {
    seen.emplace(run.suite(), FamilyName(column.toolchain()));
  }
  return seen.size() > before;
}

class Collection {
 public:
  Collection(Farm& farm, const RetentionPolicy& policy, bool dry_run, std::stop_token stop)
      : farm_(farm), policy_(policy), dry_run_(dry_run), stop_(std::move(stop)) {}

  /// References move only from the cache to a run's results, and from those to its report. Looking
  /// at them in that order therefore misses none.
  Expected<v1::CollectGarbageResponse> Run() {
    const auto other_farms = TRY(PairStores(farm_.state, folder_));
    redis_now_ = milliseconds(TRY(farm_.state.Apply("clock")).integer);
    TRY(ExpireRuns());
    TRY(ForEachName("scan_queues", [&](const std::string& queue) {
      return dry_run_ ? Expected<>() : farm_.state.Change("tidy_queue", {queue});
    }));
    TRY(ForEachName("scan_fingerprints", std::bind_front(&Collection::ExpireResults, this)));
    TRY(ForEachRun(std::bind_front(&Collection::MarkRun, this)));
    if (!other_farms.empty()) {
      outcome_.set_files_spared(ValidUtf8(std::format(
          "{} also serves another Redis, whose blobs cannot be told from garbage; if that Redis is "
          "gone for good, delete {}",
          folder_.native(), other_farms.front().native())));
      cutoff_ = {};
    }
    TRY(SweepFiles());
    return outcome_;
  }

 private:
  Expected<> CheckStop() const {
    return stop_.stop_requested() ? Failed("interrupted") : Expected<>();
  }

  /// Repeats an operation whose last argument, and first element of the reply, is a cursor.
  Expected<> ForEachPage(std::string_view operation, Redis::Arguments arguments,
                         const std::function<Expected<>(const Reply&)>& visit) {
    arguments.emplace_back("0");
    do {
      TRY(CheckStop());
      const Reply page = TRY(farm_.state.Apply(operation, arguments));
      arguments.back() = page.elements[0].text;
      TRY(visit(page));
    } while (arguments.back() != "0");
    return {};
  }

  Expected<> ForEachName(std::string_view scan,
                         const std::function<Expected<>(const std::string&)>& visit) {
    return ForEachPage(scan, {}, [&](const Reply& page) -> Expected<> {
      for (const Reply& name : page.elements[1].elements) TRY(visit(name.text));
      return {};
    });
  }

  /// Newest first, but for the dependent runs that only the list of unfinished runs has.
  Expected<> ForEachRun(const std::function<Expected<>(const StoredRun&)>& visit) {
    const auto unfinished = TRY(farm_.runs.List(RunStore::Which::kUnfinished));
    auto runs = TRY(farm_.runs.List(RunStore::Which::kAll));
    for (const std::string& run : unfinished) {
      if (!std::ranges::contains(runs, run)) runs.push_back(run);
    }
    for (const std::string& run : runs) {
      TRY(CheckStop());
      if (expired_runs_.contains(run)) continue;
      TRY(IfStillThere(run, visit));
    }
    return {};
  }

  Expected<> IfStillThere(const std::string& run,
                          const std::function<Expected<>(const StoredRun&)>& visit) {
    const Expected<StoredRun> stored = farm_.runs.Load(run);
    if (!stored && stored.error().kind == Error::Kind::kNotFound) return {};
    return stored.and_then(visit);
  }

  Expected<> ExpireRuns() {
    std::set<std::pair<std::string, std::string>> lineages;
    std::vector<RunFacts> runs;
    TRY(ForEachRun([&](const StoredRun& stored) {
      const v1::Run& run = stored.run;
      RunFacts& facts =
          runs.emplace_back(RunFacts{.id = run.id(),
                                     .has_ended = IsFinal(run.state()),
                                     .age = redis_now_ - SinceEpoch(run.ended()),
                                     .is_next_baseline = IsNewestOfALineage(run, lineages),
                                     .needs = {run.baseline()}});
      if (facts.has_ended) return Expected<>();
      // Without its submission, a run can do nothing more.
      const auto submission = farm_.blobs.ReadMessage<v1::Submission>(stored.submission);
      if (submission) facts.needs.push_back(submission->errand().run());
      return Expected<>();
    }));
    for (const std::string& run : ExpiredRuns(runs, policy_)) {
      if (dry_run_ || TRY(farm_.state.Apply("delete_run", {run})).integer != 0) {
        expired_runs_.insert(run);
      }
    }
    removed_.set_runs(expired_runs_.size());
    kept_.set_runs(runs.size() - expired_runs_.size());
    return {};
  }

  Expected<> ExpireResults(const std::string& fingerprint) {
    const std::string cutoff = std::to_string((redis_now_ - policy_.keep_results).count());
    return ForEachPage("expire_results", {fingerprint, cutoff, dry_run_ ? "count" : "delete"},
                       [&](const Reply& page) -> Expected<> {
                         kept_.set_results(kept_.results() + page.elements[1].elements.size());
                         removed_.set_results(removed_.results() + page.elements[2].integer);
                         for (const Reply& result : page.elements[1].elements) {
                           TRY(marker_.MarkFrom(result.text, v1::Result::descriptor()));
                         }
                         return {};
                       });
  }

  Expected<> MarkRecords(const StoredRun& stored) {
    TRY(marker_.MarkBlob(stored.submission, v1::Submission::descriptor()));
    TRY(marker_.MarkBlob(stored.plan, v1::Plan::descriptor()));
    return marker_.MarkBlob(stored.report, v1::Report::descriptor());
  }

  Expected<> MarkRun(const StoredRun& stored) {
    TRY(MarkRecords(stored));
    if (IsFinal(stored.run.state())) return {};
    // Sharding and follow-ups write blobs long before any record names them.
    const milliseconds running = redis_now_ - SinceEpoch(stored.run.submitted());
    cutoff_ = std::min<Time>(cutoff_, start_ - running - grace_);
    for (const std::string& toolchain : std::views::keys(stored.columns)) {
      TRY(ForEachPage("scan_results", {stored.run.id(), toolchain},
                      [&](const Reply& page) -> Expected<> {
                        for (const auto pair : std::views::chunk(page.elements[1].elements, 2)) {
                          TRY(marker_.MarkBlob(pair[0].text, v1::Trial::descriptor()));
                          TRY(marker_.MarkFrom(pair[1].text, v1::Result::descriptor()));
                        }
                        return {};
                      }));
    }
    // If it ended just now, its results have moved.
    return IfStillThere(stored.run.id(), std::bind_front(&Collection::MarkRecords, this));
  }

  Expected<> SweepFiles() {
    // A stored derivation is a cached result of the coordinator's own.
    const Time derived_cutoff = std::min<Time>(cutoff_, start_ - policy_.keep_results);
    TRY(ForEachFile(folder_ / "derived", [&](const StoredFile& file) -> Expected<> {
      if (TRY(Dispose(file, file.used < derived_cutoff))) return {};
      return marker_.MarkFromFile(file.path, v1::Derived::descriptor());
    }));
    // These keep no blob: a model is sharded and packed again when one is gone.
    for (const char* name : {"sharded", "packed"}) {
      TRY(ForEachFile(folder_ / name, [&](const StoredFile& file) -> Expected<> {
        TRY(Dispose(file, file.used < derived_cutoff));
        return {};
      }));
    }
    TRY(ForEachBlob(folder_, [&](const StoredFile& file) -> Expected<> {
      const bool is_garbage = !marker_.IsMarked(file.path.filename().native());
      if (!TRY(Dispose(file, is_garbage && file.used < cutoff_)) && is_garbage) {
        Tally(file, *outcome_.mutable_recent());
      }
      return {};
    }));
    return ForEachFile(PartialFolder(folder_), [&](const StoredFile& file) -> Expected<> {
      TRY(Dispose(file, file.used < start_ - grace_));
      return {};
    });
  }

  /// Counts the file, and returns whether it went.
  Expected<bool> Dispose(const StoredFile& file, bool may_go) {
    TRY(CheckStop());
    const bool went = may_go && (dry_run_ || TRY(RemoveUnused(file, folder_)));
    Tally(file, went ? removed_ : kept_);
    return went;
  }

  Farm& farm_;
  const RetentionPolicy policy_;
  const bool dry_run_;
  const std::stop_token stop_;
  const std::filesystem::path folder_ = farm_.blobs.folder();

  /// The same moment on the files' clock and on that of Redis.
  const Time start_ = std::chrono::system_clock::now();
  milliseconds redis_now_{};
  const Time::duration grace_ =
      policy_.idle_at ? std::max(start_ - *policy_.idle_at, {}) : kGracePeriod;
  /// A file that was used since then stays.
  Time cutoff_ = start_ - grace_;

  std::set<std::string> expired_runs_;
  Marker marker_{folder_, stop_};
  v1::CollectGarbageResponse outcome_;
  v1::Holdings& removed_ = *outcome_.mutable_removed();
  v1::Holdings& kept_ = *outcome_.mutable_kept();
};

}  // namespace

Expected<v1::CollectGarbageResponse> CollectGarbage(Farm& farm, const RetentionPolicy& policy,
                                                    bool dry_run, const std::stop_token& stop) {
  return Collection(farm, policy, dry_run, stop).Run();
}

}  // namespace opgrid
