#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "coordinator/metrics/metric_set.h"
#include "opgrid/v1/run.pb.h"

namespace opgrid {

/// The latest verdict on each distinct case and model, however many runs have had it.
class Coverage {
 public:
  /// Reports come oldest first.
  void Add(const v1::Report& report);
  void Measure(MetricSet& metrics) const;

 private:
  struct Cell {
    uint8_t verdict : 7;
    bool is_unchecked : 1;
  };

  struct Row {
    std::string op;
    /// By the toolchain's number. A byte each, as a farm may have millions of cells.
    std::vector<Cell> cells;

    void Set(size_t toolchain, const v1::Result& result);
  };

  std::vector<std::string> toolchains_;
  std::unordered_map<std::string, Row> cases_;
  std::unordered_map<std::string, Row> models_;
};

}  // namespace opgrid
