#include "shared/process/stop_signals.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <vector>

#include "shared/process/was_signalled.h"

namespace opgrid {
namespace {

std::atomic<bool> was_signalled = false;

/// Each signal goes to the next of `steps`, and one more ends the process.
void RelaySignals(std::vector<std::stop_source> steps) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // Under nohup it stays ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    std::signal(SIGHUP, SIG_DFL);
    sigaddset(&signals, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals, steps = std::move(steps)]() mutable {
    int received = 0;
    sigwait(&signals, &received);
    was_signalled = true;
    for (std::stop_source& step : steps) {
      step.request_stop();
      // Some supervisors, timeout(1) among them, send one request as two signals.
      const auto impatient_from = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
      do {
        sigwait(&signals, &received);
      } while (std::chrono::steady_clock::now() < impatient_from);
    }
    _exit(128 + received);
  }).detach();
}

}  // namespace

std::stop_token StopOnSignals() {
  const std::stop_source only;
  RelaySignals({only});
  return only.get_token();
}

StopRequests StopInTwoSteps() {
  const std::stop_source first;
  const std::stop_source second;
  RelaySignals({first, second});
  return {first.get_token(), second.get_token()};
}

bool WasSignalled() { return was_signalled; }

bool SleepFor(std::chrono::milliseconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace opgrid
