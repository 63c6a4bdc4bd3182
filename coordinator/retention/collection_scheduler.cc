#include "coordinator/retention/collection_scheduler.h"

#include <fcntl.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "coordinator/retention/collector.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/flags/retention_flags.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"

namespace opgrid {
namespace {

constexpr std::chrono::milliseconds kLookAgain = std::chrono::minutes(10);

Expected<std::chrono::milliseconds> ToAge(const google::protobuf::Duration& duration) {
  using google::protobuf::util::TimeUtil;
  if (!TimeUtil::IsDurationValid(duration) || duration.seconds() < 0 || duration.nanos() < 0) {
    return Invalid("an age must be a valid duration, and not negative");
  }
  return std::min(std::chrono::milliseconds(TimeUtil::DurationToMilliseconds(duration)), kForever);
}

}  // namespace

Expected<v1::CollectGarbageResponse> CollectionScheduler::CollectNow(
    const v1::CollectGarbageRequest& request) const {
  RetentionPolicy policy = policy_;
  if (request.has_keep_runs()) policy.keep_runs = TRY(ToAge(request.keep_runs()));
  if (request.has_max_runs()) policy.max_runs = request.max_runs();
  if (request.has_keep_results()) policy.keep_results = TRY(ToAge(request.keep_results()));
  File lock = TRY(OpenLock());
  while (!TRY(lock.Lock(LOCK_EX | LOCK_NB))) {
    if (!SleepFor(std::chrono::milliseconds(100), stop_)) return Unavailable("it is shutting down");
  }
  return Collect(lock, policy, request.dry_run());
}

void CollectionScheduler::CollectEvery(std::chrono::milliseconds interval) const {
  const std::chrono::milliseconds pause = std::min(interval, kLookAgain);
  Complaint complaint("collecting garbage");
  AwaitWork(pause);
  // On Linux this is the thread's own.
  setpriority(PRIO_PROCESS, 0, 10);
  do {
    const Expected<> collected = CollectIfDue(interval);
    if (!stop_.stop_requested()) complaint.Note(collected);
  } while (SleepFor(pause, stop_));
}

Expected<File> CollectionScheduler::OpenLock() const {
  return File::Open(farm_.blobs.folder() / "collected", O_RDWR | O_CREAT);
}

Expected<v1::CollectGarbageResponse> CollectionScheduler::Collect(const File& lock,
                                                                  const RetentionPolicy& policy,
                                                                  bool dry_run) const {
  v1::CollectGarbageResponse outcome = TRY(CollectGarbage(farm_, policy, dry_run, stop_));
  if (dry_run) return outcome;
  futimens(lock.descriptor(), nullptr);
  if (const v1::Holdings& removed = outcome.removed(); removed.ByteSizeLong() > 0) {
    spdlog::info("removed {}, {} and {} ({})", Count(removed.runs(), "run"),
                 Count(removed.results(), "cached result"), Count(removed.files(), "file"),
                 FormatSize(removed.bytes()));
  }
  if (!outcome.files_spared().empty()) spdlog::warn("{}", Printable(outcome.files_spared()));
  return outcome;
}

Expected<> CollectionScheduler::CollectIfDue(std::chrono::milliseconds interval) const {
  File lock = TRY(OpenLock());
  if (stop_.stop_requested() || !TRY(lock.Lock(LOCK_EX | LOCK_NB))) return {};
  struct stat status{};
  if (fstat(lock.descriptor(), &status) != 0) return SystemError("read", lock.path().native());
  const auto last = std::chrono::system_clock::from_time_t(status.st_mtime);
  // A time far in the future comes from a clock that was wrong.
  if (std::chrono::abs(std::chrono::system_clock::now() - last) < interval) return {};
  TRY(Collect(lock, policy_, /*dry_run=*/false));
  return {};
}

/// A local farm also starts for `report` or `gc --dry-run`, which must remove nothing. So the first
/// collection waits until there is a run to work on.
void CollectionScheduler::AwaitWork(std::chrono::milliseconds longest) const {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  News::Listener listener(farm_.news, {News::kRuns});
  while (!stop_.stop_requested() && std::chrono::steady_clock::now() < deadline) {
    const auto unfinished = farm_.runs.List(RunStore::Which::kUnfinished, 1);
    if (unfinished && !unfinished->empty()) return;
    listener.Wait(stop_);
  }
}

}  // namespace opgrid
