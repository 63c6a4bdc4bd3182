#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "coordinator/metrics/metric_set.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// The latest error and cost of each whole model on each toolchain.
class ModelCosts {
 public:
  /// Reports come oldest first.
  void Add(const v1::Report& report);
  /// Two models' figures have no sum, so those past the limits are left out, the oldest first.
  void Measure(MetricSet& metrics) const;

 private:
  struct Figures {
    /// Which report they are from. A later one has a higher number.
    uint64_t report = 0;
    std::map<std::string, double> measures;
  };

  /// By model and toolchain.
  std::map<std::pair<std::string, std::string>, Figures> figures_;
  uint64_t reports_ = 0;
};

}  // namespace opgrid
