#pragma once

#include <chrono>
#include <stop_token>

namespace opgrid {

/// Turns the first SIGINT, SIGTERM or SIGHUP into a stop request; a later one ends the process at
/// once. Also ignores SIGPIPE. Call it before any thread starts.
std::stop_token StopOnSignals();

struct StopRequests {
  std::stop_token first;
  std::stop_token second;
};

/// As StopOnSignals, but it takes a third signal to end the process.
StopRequests StopInTwoSteps();

/// Returns false as soon as a stop is requested.
bool SleepFor(std::chrono::milliseconds duration, const std::stop_token& stop);

}  // namespace opgrid
