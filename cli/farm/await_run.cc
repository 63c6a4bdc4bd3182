#include "cli/farm/await_run.h"

#include <optional>
#include <utility>

#include "cli/farm/progress.h"
#include "cli/farm/run_client.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Tells the user what holds a run up, and ends the waiting if that lasts.
class StallWatch {
 public:
  Expected<> Note(const v1::Run& run, Progress::Clock::time_point now, Progress& progress) {
    uint64_t done = 0;
    for (const v1::ToolchainProgress& toolchain : run.toolchains()) done += toolchain.done();
    if (std::exchange(done_, done) != done || run.hindrance().empty()) {
      since_.reset();
    } else if (!since_) {
      since_ = now;
      progress.SayOnce(std::format("run {} is held up: {}", run.id(), run.hindrance()));
    } else if (now - *since_ > kLongest) {
      return Failed("run {} is still held up: {}", run.id(), run.hindrance());
    }
    return {};
  }

 private:
  static constexpr std::chrono::minutes kLongest{1};

  uint64_t done_ = 0;
  std::optional<Progress::Clock::time_point> since_;
};

}  // namespace

Expected<bool> AwaitRun(const Connection& coordinator, const std::string& run,
                        const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kRefresh{200};
  Progress progress(Progress::Clock::now());
  StallWatch stall;
  while (true) {
    const Expected<v1::Run> status = GetRun(coordinator, run, kRefresh, stop);
    if (status && IsFinal(status->state())) return true;
    if (stop.stop_requested()) return false;
    if (!status && status.error().kind == Error::Kind::kNotFound) {
      return Failed("the farm has lost run {}, as when Redis restarts without its AOF: {}", run,
                    status.error().message);
    }
    TRY(WithContext("waiting for run " + run, status));
    const auto now = Progress::Clock::now();
    progress.Show(*status, now);
    TRY(stall.Note(*status, now, progress));
  }
}

Expected<std::optional<v1::Report>> AwaitReport(const Connection& coordinator,
                                                const std::string& run,
                                                const std::stop_token& stop) {
  while (TRY(AwaitRun(coordinator, run, stop))) {
    v1::Report report = TRY(GetReport(coordinator, run));
    // A failover of Redis can undo the end of a run, which then goes on.
    if (IsFinal(report.run().state())) return report;
  }
  return std::nullopt;
}

void WarnOfUnserved(const Connection& coordinator, const std::string& run,
                    const std::stop_token& stop) {
  const v1::Run status = GetRun(coordinator, run, {}, stop).value_or(v1::Run());
  for (const v1::ToolchainProgress& toolchain : status.toolchains()) {
    if (toolchain.unserved()) Say(DescribeUnserved(toolchain));
  }
}

}  // namespace opgrid
