#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

// A pattern is matched from its last node, back through the writers of its inputs.
namespace opgrid {

/// Null unless a node with that operator gives the value.
inline const onnx::NodeProto* WriterIf(const Replacement& with, const std::string& value,
                                       std::string_view op) {
  const onnx::NodeProto* writer = with.FactOf(value).writer;
  return writer != nullptr && StandardOp(*writer) == op ? writer : nullptr;
}

/// Exporters round their constants, some to four digits.
inline bool IsAbout(std::optional<double> number, double wanted) {
  return number && std::abs(*number - wanted) <= 1e-4 * std::abs(wanted);
}

}  // namespace opgrid
