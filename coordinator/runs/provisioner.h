#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "coordinator/runs/farm.h"
#include "coordinator/runs/supply.h"
#include "opgrid/v1/run.pb.h"
#include "shared/base/error.h"

namespace opgrid {

/// Pins the offer that is ready, and notes if workers disagree about it.
Expected<> PinSupply(Farm& farm, const std::string& run, const std::string& pool,
                     const Supply& supply);

/// Binds one run's toolchains to what the workers offer. It begins a column again if its toolchain
/// has changed, and gives up on those that no worker offers.
class Provisioner {
 public:
  using Clock = std::chrono::steady_clock;

  /// A toolchain that keeps changing would never let the run end.
  static constexpr uint32_t kMostRestarts = 20;
  /// For a toolchain that every worker has withdrawn before the run began. That is time for three
  /// more controls.
  static constexpr std::chrono::seconds kPatienceWithUnfit{100};

  explicit Provisioner(Farm& farm) : farm_(farm) {}

  /// Returns whether it pinned, restarted or abandoned one of `toolchains`.
  Expected<bool> Review(const StoredRun& stored, const v1::Submission& submission,
                        const std::set<std::string>& toolchains, Clock::time_point now);

  /// For after an outage, during which no worker could have been heard.
  void RenewPatience() { waits_.clear(); }

 private:
  /// How long a column has had no worker. Only a new result ends the wait, since a job may break
  /// its toolchain each time that it is back.
  struct Wait {
    uint64_t done = 0;
    Clock::duration earlier{};
    std::optional<Clock::time_point> since;
  };

  Clock::duration NoteWait(const v1::ToolchainProgress& progress, bool is_served,
                           Clock::time_point now);
  std::optional<std::string> ReasonToAbandon(const v1::ToolchainProgress& progress,
                                             const Supply& supply, Clock::duration waited) const;

  Farm& farm_;
  std::map<std::string, Wait> waits_;
};

}  // namespace opgrid
