#include "cli/farm/supervisor.h"

#include "shared/process/bounded_log.h"
#include "shared/process/stop_signals.h"

namespace opgrid {
namespace {

using namespace std::chrono_literals;

constexpr int kMostEarlyDeaths = 5;
constexpr auto kEarlyDeath = 2s;

Expected<> KeepRunning(const Command& command, const std::function<void(std::string_view)>& on_line,
                       const std::stop_token& stop) {
  int early_deaths = 0;
  do {
    const auto start = std::chrono::steady_clock::now();
    BoundedLog log(4096);
    const Exit exit = TRY(RunToEnd(command, kNoTimeout, stop, [&](std::string_view line) {
      log.AddLine(line);
      on_line(line);
    }));
    early_deaths = std::chrono::steady_clock::now() - start < kEarlyDeath ? early_deaths + 1 : 0;
    if (early_deaths == kMostEarlyDeaths && !stop.stop_requested()) {
      return Failed("{} {}: {}", std::filesystem::path(command.arguments[0]).filename().native(),
                    exit.Describe(), log.LastLine());
    }
  } while (SleepFor(100ms, stop));
  return {};
}

}  // namespace

Supervisor::Supervisor(Command command, std::function<void(std::string_view)> on_line,
                       std::function<void(const Error&)> on_failure)
    : thread_([command = std::move(command), on_line = std::move(on_line),
               on_failure = std::move(on_failure)](const std::stop_token& stop) {
        if (const Expected<> kept = KeepRunning(command, on_line, stop); !kept) {
          on_failure(kept.error());
        }
      }) {}

}  // namespace opgrid
