#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/core/fragment.h"
#include "opgrid/v1/trial.pb.h"
#include "shared/base/error.h"

namespace opgrid {

struct QuantisedGroup;

/// A reason not to hold a toolchain to a value.
struct Doubt {
  /// The step of the walk at which it arose. 0 when there is no doubt.
  uint64_t since = 0;
  std::shared_ptr<const std::string> cause;

  explicit operator bool() const { return since > 0; }
};

/// What stands between a value and the one that a correct toolchain would give for the whole model.
struct Doubts {
  Doubt random;
  /// It follows from generated data that stands in for a node without a reference.
  Doubt invented;
  /// It follows from a near tie or threshold.
  Doubt fragile;
  /// If not empty, the only elements that `fragile` touches, one byte each.
  Bytes undecided;
  /// The doubts reach its shape too.
  bool shape = false;
  /// Its floats carry rounding errors.
  bool rounded = false;
  v1::Precision precision = v1::PRECISION_UNSPECIFIED;
  /// The size of a quantisation step.
  double step = 0;
};

/// A value on an edge of the graph, with what the walk knows about it.
struct Datum {
  Operand operand;
  /// Why there is no value. kInvalid if the model cannot run that far.
  std::optional<Error> missing;
  Doubts doubts;
  /// The quantised group that it is the latest value of, if any.
  std::shared_ptr<const QuantisedGroup> group;

  const Value& value() const { return operand.value; }
};

using Data = std::vector<Datum>;

}  // namespace opgrid
