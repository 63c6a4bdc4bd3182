#pragma once

#include <map>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "coordinator/metrics/coverage.h"
#include "coordinator/metrics/metric_set.h"
#include "coordinator/metrics/model_costs.h"
#include "coordinator/metrics/surveys.h"
#include "coordinator/runs/farm.h"
#include "shared/base/error.h"

namespace opgrid {

/// What the stored reports say: coverage, costs, surveys, and how each suite stands. The figures
/// depend only on what is stored, so every coordinator arrives at the same ones, also after a
/// restart.
class Archive {
 public:
  explicit Archive(Farm& farm) : farm_(farm) {}

  /// Catches up with the runs that have ended or were removed. Returns whether there were any.
  Expected<bool> Update(const std::stop_token& stop);
  void Measure(MetricSet& metrics) const;

 private:
  struct EndedRun {
    std::string id;
    std::string report;
    std::string suite;
    bool complete = false;
    int64_t ended = 0;
    std::set<std::string> families;

    bool operator==(const EndedRun&) const = default;
  };

  Expected<std::vector<EndedRun>> ListEndedRuns() const;
  Expected<> Read(const EndedRun& run);

  Farm& farm_;
  /// Both are in the order of submission. The second are those that the rest is made from.
  std::vector<EndedRun> ended_;
  std::vector<EndedRun> read_;
  Coverage coverage_;
  ModelCosts costs_;
  Surveys surveys_;
  /// For each suite, the latest changes on each family of toolchains.
  std::map<std::string, v1::Comparison> comparisons_;
};

}  // namespace opgrid
