#include "shared/rpc/persist.h"

#include <grpcpp/channel.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/process/stop_signals.h"
#include "shared/process/was_signalled.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

// A command talks to one coordinator.
std::atomic<bool> has_reached_coordinator = false;

void TellUser(std::string_view news) {
  // A progress bar may be on the line.
  std::fprintf(stderr, "%sopgrid: %s\n", isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "",
               Printable(news).c_str());
}

}  // namespace

bool Patience::SitOut(const Error& error, const std::stop_token& stop) {
  if (error.kind != Error::Kind::kUnavailable || stop.stop_requested()) return false;
  // Then it is the coordinator itself that says so, about its Redis.
  if (connection_.channel->GetState(false) == GRPC_CHANNEL_READY) has_reached_coordinator = true;

  const auto now = std::chrono::steady_clock::now();
  if (!began_) began_ = now;
  const auto lasted = std::chrono::ceil<std::chrono::milliseconds>(now - *began_);
  const bool is_patient = has_reached_coordinator && !WasSignalled();
  if (lasted > (is_patient ? kLongest : kShortest)) return false;
  if (is_patient && lasted > 1s && !std::exchange(is_announced_, true)) {
    TellUser(std::format("{}; trying for up to {}", error.message, FormatDuration(kLongest)));
  }
  return SleepFor(std::clamp<std::chrono::milliseconds>(lasted / 4, 50ms, 1s), stop);
}

void Patience::End() const {
  has_reached_coordinator = true;
  if (is_announced_) TellUser("the coordinator is back");
}

}  // namespace opgrid
