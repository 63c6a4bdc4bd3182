#include "coordinator/retention/collection_scheduler.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "coordinator/retention/collector.h"
#include "coordinator/retention/size_limit.h"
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
  if (request.has_max_bytes()) policy.max_bytes = request.max_bytes();
  if (request.has_idle_at()) {
    policy.idle_at = std::chrono::system_clock::time_point(std::chrono::nanoseconds(
        google::protobuf::util::TimeUtil::TimestampToNanoseconds(request.idle_at())));
  }
  File lock = TRY(OpenLock());
  while (!TRY(lock.Lock(LOCK_EX | LOCK_NB))) {
    if (request.if_due()) return {};
    if (!SleepFor(std::chrono::milliseconds(100), stop_)) return Unavailable("it is shutting down");
  }
  if (request.if_due() && !TRY(IsDue(lock))) return {};
  return Collect(lock, policy, request);
}

void CollectionScheduler::KeepCollecting() const {
  Complaint complaint("collecting garbage");
  // On Linux this is the thread's own.
  setpriority(PRIO_PROCESS, 0, 10);
  v1::CollectGarbageRequest request;
  request.set_if_due(true);
  // The pause comes first, so that whoever restores a backup can look at it.
  while (SleepFor(std::min(interval_, kLookAgain), stop_)) {
    const auto collected = CollectNow(request);
    if (!stop_.stop_requested()) complaint.Note(collected);
  }
}

Expected<File> CollectionScheduler::OpenLock() const {
  return File::Open(farm_.blobs.folder() / "collected", O_RDWR | O_CREAT);
}

Expected<v1::CollectGarbageResponse> CollectionScheduler::Collect(
    const File& lock, const RetentionPolicy& policy,
    const v1::CollectGarbageRequest& request) const {
  const RetentionPolicy fitting = TRY(FitToSize(farm_, policy, !request.has_max_bytes(), stop_));
  auto outcome = TRY(CollectGarbage(farm_, fitting, request.dry_run(), stop_));
  if (policy.max_bytes > 0 && BytesNeeded(outcome) > policy.max_bytes) {
    outcome.set_excess_bytes(BytesNeeded(outcome) - policy.max_bytes);
  }
  if (request.dry_run()) return outcome;
  // On a full disk, the next collection only comes early.
  std::ignore = WriteFile(lock.path(), std::to_string(FreeBytes()));
  if (const v1::Holdings& removed = outcome.removed(); removed.ByteSizeLong() > 0) {
    spdlog::info("removed {}, {} and {} ({})", Count(removed.runs(), "run"),
                 Count(removed.results(), "cached result"), Count(removed.files(), "file"),
                 FormatSize(removed.bytes()));
  }
  if (!outcome.files_spared().empty()) spdlog::warn("{}", Printable(outcome.files_spared()));
  return outcome;
}

Expected<bool> CollectionScheduler::IsDue(const File& lock) const {
  struct stat status{};
  if (fstat(lock.descriptor(), &status) != 0) return SystemError("read", lock.path().native());
  const auto last = std::chrono::system_clock::from_time_t(status.st_mtime);
  // A time far in the future comes from a clock that was wrong.
  if (std::chrono::abs(std::chrono::system_clock::now() - last) >= interval_) return true;
  uint64_t free_then = 0;
  return policy_.max_bytes > 0 && (!absl::SimpleAtoi(TRY(ReadFile(lock.path())), &free_then) ||
                                   free_then > FreeBytes() + policy_.max_bytes / 10);
}

uint64_t CollectionScheduler::FreeBytes() const {
  std::error_code unknown;
  return std::filesystem::space(farm_.blobs.folder(), unknown).available;
}

}  // namespace opgrid
