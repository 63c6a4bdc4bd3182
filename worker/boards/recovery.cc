#include "worker/boards/recovery.h"

#include <chrono>

#include "shared/process/stop_signals.h"

namespace opgrid {

Recovery Recover(const BoardSettings& settings, Board& board, const Checkup& checkup,
                 const Error& symptom, const std::string& boot, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  constexpr int kChecksPerLinkTimeout = 15;
  Expected<HealthReport> health = std::unexpected(symptom);
  bool was_sick = IsSickness(symptom);
  const auto check_again = [&](Clock::time_point deadline) {
    if (health || Clock::now() >= deadline) return false;
    if (!SleepFor(settings.link_timeout / kChecksPerLinkTimeout, stop)) return false;
    health = checkup();
    was_sick |= !health && IsSickness(health.error());
    return true;
  };

  // A reset would destroy the evidence that only the link was lost.
  const Clock::time_point link_deadline = Clock::now() + settings.link_timeout;
  while (!was_sick && check_again(link_deadline)) continue;

  // A command that reboots the board often fails by cutting its own link, so the wait is the same.
  const Expected<> reset = health || settings.reset.empty() ? Expected<>() : board.Reset(stop);
  const Clock::time_point boot_deadline = Clock::now() + settings.boot_timeout;
  while (check_again(boot_deadline)) continue;

  if (!health && !reset) health.error().message += "; " + reset.error().message;
  const bool went_down = was_sick || !health || health->boot != boot;
  return {std::move(health), went_down};
}

}  // namespace opgrid
