#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "graph/sharding/schedule.h"

namespace opgrid {

/// DequantizeLinear nodes, the operator that they feed, perhaps an activation, and at last a
/// QuantizeLinear. An NPU compiles these as one integer operator.
struct QuantisedGroup {
  std::vector<const onnx::NodeProto*> nodes;
  std::map<std::string_view, Operand> operands;
  /// Null until the operator has joined.
  const onnx::NodeProto* centre = nullptr;
  /// The step of the walk at which it joined.
  uint64_t moment = 0;
  std::string_view second_opinion_fault;

  bool IsComplete() const { return nodes.back()->op_type() == "QuantizeLinear"; }
};

/// The group that this step starts, continues or completes. Null for most steps.
std::shared_ptr<QuantisedGroup> JoinGroup(const Step& step, Scope& scope);

}  // namespace opgrid
