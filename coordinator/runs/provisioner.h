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

/// Binds one run's toolchains to what the workers offer, and gives up on those that none does.
class Provisioner {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Provisioner(Farm& farm) : farm_(farm) {}

  /// Returns whether it pinned or abandoned one of `toolchains`.
  Expected<bool> Review(const StoredRun& stored, const v1::Submission& submission,
                        const std::set<std::string>& toolchains, Clock::time_point now);

  /// For after an outage, during which no worker could have been heard.
  void RenewPatience() { unserved_since_.clear(); }

 private:
  std::optional<std::string> ReasonToAbandon(const std::string& toolchain, const Supply& supply,
                                             bool is_worth_waiting_for, Clock::time_point now);

  Farm& farm_;
  std::map<std::string, Clock::time_point> unserved_since_;
};

}  // namespace opgrid
