#include "coordinator/runs/dispatcher.h"

#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "coordinator/runs/redis_watch.h"
#include "coordinator/runs/run_driver.h"
#include "shared/base/digest.h"
#include "shared/process/stop_signals.h"
#include "shared/program/complaint.h"

namespace opgrid {
namespace {

// A try can be as costly as sharding a model.
constexpr std::chrono::seconds kPauseAfterSetback{2};

class DrivenRun {
 public:
  DrivenRun(Farm& farm, const std::string& run)
      : thread_([this, &farm, run](const std::stop_token& stop) {
          Drive(farm, run, stop);
          is_over_ = true;
        }) {}

  void StopGraphWork() { stop_graph_work_.request_stop(); }
  void Stop() { thread_.request_stop(); }
  bool IsOver() const { return is_over_; }

 private:
  void Drive(Farm& farm, const std::string& run, const std::stop_token& stop) {
    const std::stop_callback also_stop_graph_work(stop, [this] { StopGraphWork(); });
    News::Listener listener(farm.news, {News::OfRun(run), News::kOffers});
    RunDriver driver(farm, run);
    Complaint complaint("run " + run);
    while (!stop.stop_requested()) {
      const auto now = RunDriver::Clock::now();
      const Expected<bool> ended = driver.Advance(now, stop_graph_work_.get_token());
      if (ended.value_or(false)) return;
      if (complaint.Note(ended) || ended.error().kind == Error::Kind::kUnavailable) {
        // If Redis has lost the cancellation, the run needs a driver that will do graph work.
        if (ended && stop_graph_work_.stop_requested()) return;
        const auto rest = driver.rests_until() - now;
        listener.Wait(stop, rest > rest.zero() ? rest : News::kLookAgainAfter);
      } else {
        farm.runs.NoteStall(run, ended.error().message);
        SleepFor(kPauseAfterSetback, stop);
      }
    }
  }

  std::stop_source stop_graph_work_;
  std::atomic<bool> is_over_ = false;
  std::jthread thread_;
};

using DrivenRuns = std::map<std::string, DrivenRun>;

/// Never waits for a driver, since the claims would run out meanwhile.
Expected<> ClaimRuns(Farm& farm, const std::string& driver, DrivenRuns& driven) {
  // One that is over and still unfinished, because Redis has lost its end, is begun again.
  std::erase_if(driven, [](const auto& run) { return run.second.IsOver(); });
  std::set<std::string> ours;
  for (const ClaimedRun& run : TRY(farm.runs.Claim(driver, farm.settings.lease))) {
    ours.insert(run.id);
    DrivenRun& thread = driven.try_emplace(run.id, farm, run.id).first->second;
    if (run.cancelled) thread.StopGraphWork();
  }
  for (auto& [run, thread] : driven) {
    if (!ours.contains(run)) thread.Stop();
  }
  return driven.empty() ? Expected<>() : farm.blobs.CheckRoom();
}

}  // namespace

void DispatchRuns(Farm& farm, const std::stop_token& stop) {
  const std::jthread watcher(KeepAttendingToRedis, std::ref(farm));
  const std::string driver = RandomHex(16);
  News::Listener listener(farm.news, {News::kRuns});
  DrivenRuns driven;
  Complaint complaint("looking for runs");
  while (!stop.stop_requested()) {
    complaint.Note(farm.NoteIfFull(ClaimRuns(farm, driver, driven)));
    listener.Wait(stop);
  }
  for (auto& [run, thread] : driven) thread.Stop();
  // A claim that cannot be released expires.
  for (const auto& [run, thread] : driven) {
    if (!farm.runs.Release(run, driver)) break;
  }
}

}  // namespace opgrid
