#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "opgrid/v1/result.pb.h"
#include "shared/compare/error_profile.h"
#include "shared/compare/parts.h"
#include "shared/compare/task_measures.h"
#include "shared/compare/tolerance.h"
#include "shared/tensors/tensor_view.h"

namespace opgrid {

struct Allowance {
  Tolerance tolerance;
  /// As in v1::ExpectedOutput.
  bool shape_only = false;
  /// The quantisation step and the noise together.
  double slack = 0;
  std::string_view undecided;
  Pieces pieces;
};

struct Difference {
  /// Pass, mismatch or inconclusive.
  v1::Verdict verdict = v1::VERDICT_PASS;
  std::string message;
  std::optional<v1::ErrorFigures> figures;
  /// Of a mismatch in numbers or in shape.
  std::optional<v1::ErrorProfile> profile;
  /// The number that is most wrong, if any is.
  std::optional<Reading> worst;
  v1::Checked checked = v1::CHECKED_VALUES;
  /// These two are for a whole model. `error` is that of its worst part.
  std::optional<double> error;
  std::optional<v1::WrongPart> wrong_part;
  /// A whole model passes, and would also with zeros for its outputs or scores. MergeSamples
  /// decides what follows from that.
  bool zeros_would_pass = false;
  /// For a trial's task measure.
  std::optional<Agreement> agreement;
};

Difference CompareTensors(const TensorView& expected, const TensorView& actual,
                          const Allowance& allowance);

}  // namespace opgrid
