#include "graph/sharding/quantised_group.h"

#include <algorithm>

#include "graph/core/operators.h"
#include "shared/models/traversal.h"

namespace opgrid {

std::shared_ptr<QuantisedGroup> JoinGroup(const Step& step, Scope& scope) {
  const onnx::NodeProto& node = *step.node;
  const std::string& op = node.op_type();
  if (step.reads.empty() || !Subgraphs(node).empty()) return nullptr;
  const auto& leading = scope.Find(step.reads[0]).group;
  const bool follows_centre = leading && leading->centre != nullptr;
  // Weights that are only rearranged on their way to the operator still reach it as integers.
  const bool carries_weights = leading && !follows_centre &&
                               scope.Find(step.reads[0]).operand.constant &&
                               (op == "Transpose" || (KeepsLayout(node) && op != "Cast"));
  const bool continues =
      carries_weights ||
      (follows_centre && (op == "QuantizeLinear" || op == "Relu" || op == "Clip"));
  const bool starts = op == "DequantizeLinear";
  if (op == "QuantizeLinear" && !continues) return nullptr;

  QuantisedGroup group;
  if (continues) {
    group = *leading;
  } else if (!starts) {
    group.centre = &node;
  }
  for (const std::string_view name : step.reads) {
    const Datum& input = scope.Find(name);
    const bool joins = continues ? name == step.reads[0]
                                 : !starts && input.group && input.group->centre == nullptr;
    if (!joins) {
      // An operator that also takes a float activation does not run on integers.
      if (!starts && !continues && input.value().IsFloat() && !input.operand.constant) return {};
      group.operands.emplace(name, input.operand);
      continue;
    }
    for (const onnx::NodeProto* member : input.group->nodes) {
      if (!std::ranges::contains(group.nodes, member)) group.nodes.push_back(member);
    }
    group.operands.insert(input.group->operands.begin(), input.group->operands.end());
  }
  if (!starts && group.nodes.empty()) return nullptr;
  group.nodes.push_back(&node);
  return std::make_shared<QuantisedGroup>(std::move(group));
}

}  // namespace opgrid
