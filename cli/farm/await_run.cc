#include "cli/farm/await_run.h"

#include "cli/farm/run_client.h"
#include "cli/output/progress.h"
#include "shared/results/verdict.h"

namespace opgrid {

Expected<bool> AwaitRun(const Connection& coordinator, const std::string& run,
                        const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kRefresh{200};
  // Enough for a coordinator or its Redis to be restarted.
  constexpr std::chrono::minutes kLongestOutage{2};

  Progress progress(Clock::now());
  Clock::time_point last_heard = Clock::now();
  while (true) {
    const Expected<v1::Run> status = GetRun(coordinator, run, kRefresh, stop);
    if (status && IsFinal(status->state())) return true;
    if (stop.stop_requested()) return false;
    if (status) {
      last_heard = Clock::now();
      progress.Show(*status, last_heard);
    } else if (status.error().kind == Error::Kind::kUnavailable &&
               Clock::now() - last_heard < kLongestOutage) {
      progress.SayOnce("the coordinator does not answer; still trying");
    } else {
      return std::unexpected(status.error());
    }
  }
}

}  // namespace opgrid
