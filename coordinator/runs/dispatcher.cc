#include "coordinator/runs/dispatcher.h"

#include <algorithm>
#include <map>
#include <thread>

#include "coordinator/runs/run_driver.h"
#include "shared/base/digest.h"
#include "shared/program/complaint.h"

namespace opgrid {
namespace {

class DrivenRun {
 public:
  DrivenRun(Farm& farm, const std::string& run)
      : thread_([this, &farm, run](const std::stop_token& stop) { Drive(farm, run, stop); }) {}

  void StopSharding() { stop_sharding_.request_stop(); }

 private:
  void Drive(Farm& farm, const std::string& run, const std::stop_token& stop) {
    const std::stop_callback also_stop_sharding(stop, [this] { StopSharding(); });
    RunDriver driver(farm, run);
    Complaint complaint("run " + run);
    while (!stop.stop_requested()) {
      const uint64_t seen = farm.runs_changed.Seen();
      const Expected<bool> ended =
          driver.Advance(RunDriver::Clock::now(), stop_sharding_.get_token());
      if (ended.value_or(false)) return;
      complaint.Note(ended);
      farm.runs_changed.WaitPast(seen, stop);
    }
  }

  std::stop_source stop_sharding_;
  std::jthread thread_;
};

Expected<> ClaimRuns(Farm& farm, const std::string& driver,
                     std::map<std::string, DrivenRun>& driven) {
  const auto unfinished = TRY(farm.runs.List(RunStore::Which::kUnfinished));
  std::erase_if(driven,
                [&](const auto& run) { return !std::ranges::contains(unfinished, run.first); });
  const auto claim = std::max(farm.settings.lease, 4 * Signal::kLongestWait);
  for (const std::string& run : unfinished) {
    if (!TRY(farm.runs.Claim(run, driver, claim))) {
      driven.erase(run);
      continue;
    }
    DrivenRun& ours = driven.try_emplace(run, farm, run).first->second;
    if (TRY(farm.runs.Load(run)).cancelled) ours.StopSharding();
  }
  return {};
}

}  // namespace

void DispatchRuns(Farm& farm, const std::stop_token& stop) {
  const std::string driver = RandomHex(16);
  std::map<std::string, DrivenRun> driven;
  Complaint complaint("looking for runs");
  while (!stop.stop_requested()) {
    const uint64_t seen = farm.runs_changed.Seen();
    complaint.Note(ClaimRuns(farm, driver, driven));
    farm.runs_changed.WaitPast(seen, stop);
  }
  // A claim that cannot be released expires.
  for (const auto& [run, thread] : driven) std::ignore = farm.runs.Release(run, driver);
}

}  // namespace opgrid
