// RotaryEmbedding(x, cos, sin)  =>  the nodes that ONNX's schema defines it by
//
// What follows from constants and fixed shapes in such a body is folded at once.

#include "graph/core/function_body.h"

#include <algorithm>
#include <ranges>

#include "graph/rewrites/inlining.h"
#include "graph/rewrites/registry.h"

namespace opgrid {

Expected<> ExpandFunctionBody(Replacement& with) {
  std::vector<onnx::TypeProto> types;
  types.reserve(with.node().input_size());
  for (int slot = 0; slot < with.node().input_size(); ++slot)
    types.push_back(with.Input(slot).type);
  const onnx::GraphProto body = TRY(FindFunctionBody(with.node(), types, with.dialect()));
  const auto has = [&](std::string_view op) {
    return std::ranges::contains(body.node(), op, &onnx::NodeProto::op_type);
  };
  // These two keep the large powers out of the result.
  if (has("Exp") && !has("ReduceMax") && !has("Where")) {
    with.Restrict(std::format("the Exp in such a {} may overflow", with.node().op_type()));
  }
  std::vector<std::string> inputs(std::from_range, with.node().input());
  inputs.resize(body.input_size());
  for (const auto& [slot, value] : std::views::enumerate(TRY(InlineGraph(with, body, inputs)))) {
    with.Give(static_cast<int>(slot), value);
  }
  return {};
}

}  // namespace opgrid
