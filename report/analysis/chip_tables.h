#pragma once

#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/model_answers.h"

namespace opgrid {

/// One model on each toolchain, side by side. It points into a report.
struct ChipTable {
  struct Row {
    ModelAnswer answer;
    /// For each title after "Toolchain" and "Works". "-" is unknown.
    std::vector<std::string> cells;
  };

  const v1::Model* model;
  /// In the order submitted, and never by time: they cannot be compared.
  std::vector<Row> rows;
};

struct ChipTables {
  std::vector<std::string> titles;
  std::vector<ChipTable> tables;
  /// What the figures are, and what they are not. They hold no name that a user chose.
  std::vector<std::string> notes;
  /// The run has different toolchains or a fix, and not just versions of one toolchain.
  bool is_the_point = false;
};

/// No tables for a run with one toolchain and no fix.
ChipTables CompareChips(const v1::Report& report);

}  // namespace opgrid
