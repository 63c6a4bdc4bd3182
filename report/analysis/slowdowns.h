#pragma once

#include <map>
#include <string>
#include <vector>

#include "opgrid/v1/run.pb.h"
#include "report/analysis/comparison.h"

namespace opgrid {

bool FailsOnSlower(const v1::Run& run);

/// Whether a regression is one for its time alone.
bool IsOnlySlower(const v1::CellChange& change);

/// "its estimate grew by 23%, from 4.12 ms to 5.07 ms".
std::string DescribeSlowdown(const v1::Slowdown& slowdown);

/// Holds whole models' times to the baseline's, for --fail-on slower. Only like figures are
/// compared.
class SlowdownCheck {
 public:
  /// It does nothing unless the run asks for it.
  SlowdownCheck(const v1::Run& run, v1::Comparison& comparison);

  /// For after CompareCell, which may have made a regression of the cell already. `is_same_model`
  /// says that the file and its inputs are the baseline's.
  void Compare(const Subject& model, const ComparedCell& before, const ComparedCell& after,
               bool is_same_model);

  /// Says what was compared and what was not.
  void AddNotes();

 private:
  v1::Comparison& comparison_;
  /// "a.onnx on rknn@2.3.2", by the reason.
  std::map<std::string, std::vector<std::string>> left_out_;
};

}  // namespace opgrid
