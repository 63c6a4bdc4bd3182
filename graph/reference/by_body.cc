#include "graph/reference/by_body.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string>

#include "graph/core/fragment_id.h"
#include "graph/core/function_body.h"
#include "graph/reference/equivalents.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

using Operands = std::map<std::string, Operand, std::less<>>;

/// A body rounds after each of its nodes, which a kernel need not.
bool HasHalfPrecision(const Operand& operand) {
  return operand.value.type == kFloat16 || operand.value.type == kBfloat16;
}

/// Adds the node's outputs to `known`. Returns whether it ran, and did not overflow.
bool RunStep(const onnx::NodeProto& node, const Dialect& dialect, Reference& reference,
             Operands& known) {
  std::vector<std::string_view> named(std::from_range, node.output());
  std::erase(named, "");
  const auto find = [&](std::string_view name) -> const Operand* {
    const auto found = known.find(name);
    return found == known.end() ? nullptr : &found->second;
  };
  const onnx::NodeProto* const only = &node;
  const Fragment step = CutFragment({&only, 1}, named, find, dialect);
  const Expected<std::vector<Value>> values = reference.Run(step, FragmentId(step));
  if (!values) return false;
  // A kernel avoids that, as in a Softplus of 800. A mask's infinity comes from a constant.
  const bool computes = !node.op_type().starts_with("Constant");
  if (computes && std::ranges::all_of(step.operands, IsFinite, &Operand::value) &&
      !std::ranges::all_of(*values, IsFinite)) {
    return false;
  }
  for (const auto& [name, value] : std::views::zip(named, *values))
    known[std::string(name)] = {.value = value, .constant = node.op_type() == "Constant"};
  return true;
}

}  // namespace

std::optional<std::vector<Value>> RunFunctionBody(const Fragment& fragment, Reference& reference) {
  if (fragment.nodes.size() != 1 || IsRandom(fragment) ||
      std::ranges::any_of(fragment.operands, HasHalfPrecision)) {
    return {};
  }
  const onnx::NodeProto& node = fragment.nodes[0];
  std::vector<onnx::TypeProto> types(node.input_size());
  for (int slot = 0; slot < node.input_size(); ++slot) {
    if (const Operand* input = fragment.Input(node, slot)) types[slot] = TypeOf(input->value);
  }
  const Expected<onnx::GraphProto> body = FindFunctionBody(node, types, fragment.dialect);
  if (!body) return {};

  Operands known;
  // A graph among the attributes may read values from outside the node.
  for (const Operand& operand : fragment.operands) known[operand.name] = {.value = operand.value};
  std::vector<std::string> left_out;
  for (int slot = 0; slot < body->input_size(); ++slot) {
    if (const Operand* input = fragment.Input(node, slot)) {
      known[body->input(slot).name()] = {.value = input->value};
    } else {
      left_out.push_back(body->input(slot).name());
    }
  }
  for (onnx::NodeProto step : body->node()) {
    for (std::string& name : *step.mutable_input()) {
      if (std::ranges::contains(left_out, name)) name.clear();
    }
    if (!RunStep(step, fragment.dialect, reference, known)) return {};
  }
  std::vector<Value> outputs;
  for (const auto& [name, formal] : std::views::zip(node.output(), body->output())) {
    if (std::ranges::contains(fragment.outputs, name) && known.contains(formal.name()))
      outputs.push_back(known.at(formal.name()).value);
  }
  if (outputs.size() < fragment.outputs.size()) return {};
  return outputs;
}

}  // namespace opgrid
