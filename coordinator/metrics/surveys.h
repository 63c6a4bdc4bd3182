#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coordinator/metrics/metric_set.h"
#include "opgrid/v1/run.pb.h"
#include "report/analysis/support.h"

namespace opgrid {

/// Each toolchain's latest survey of all operators. A survey of a few changes nothing: it would
/// shrink the denominator, and its causes cannot be matched with those of another run.
class Surveys {
 public:
  /// Reports come oldest first.
  void Add(const v1::Report& report);
  void Measure(MetricSet& metrics) const;

 private:
  struct Survey {
    std::string toolchain;
    SupportTotals totals;
    size_t cases = 0;
    int64_t ended = 0;
  };

  /// Oldest first.
  std::vector<Survey> latest_;
};

}  // namespace opgrid
