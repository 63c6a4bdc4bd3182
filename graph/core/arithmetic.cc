#include "graph/core/arithmetic.h"

#include <algorithm>

#include "graph/core/operators.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

uint64_t ElementsOf(const Value& value) { return value.IsTensor() ? value.count() : 0; }

/// The elements of a tensor for each step along its first axis.
uint64_t RowOf(const Value& tensor) {
  return tensor.shape.empty() || tensor.shape[0] == 0 ? 0 : ElementsOf(tensor) / tensor.shape[0];
}

}  // namespace

uint64_t CountOperations(const Fragment& fragment, const onnx::NodeProto& node,
                         std::span<const Value> outputs) {
  if (KeepsLayout(node) && node.op_type() != "Cast") return 0;
  const auto input = [&](int slot) {
    const Operand* operand = fragment.Input(node, slot);
    return operand == nullptr ? Value{.shape = {0}} : operand->value;
  };
  uint64_t largest = 0;
  for (const Value& output : outputs) largest = std::max(largest, ElementsOf(output));

  const std::string_view op = StandardOp(node);
  const Value first = input(0);
  if (op == "Conv" || op == "ConvInteger") return largest * RowOf(input(1));
  if (op == "QLinearConv") return largest * RowOf(input(3));
  if (op == "ConvTranspose") return ElementsOf(first) * RowOf(input(1));
  if (!first.shape.empty() && (op.contains("MatMul") || op == "Gemm")) {
    return largest * (IntAttribute(node, "transA") != 0 ? first.shape.front() : first.shape.back());
  }
  if ((op == "GRU" || op == "LSTM" || op == "RNN") && first.shape.size() == 3) {
    return first.shape[0] * first.shape[1] * (ElementsOf(input(1)) + ElementsOf(input(2)));
  }
  for (const Operand& operand : fragment.operands) {
    if (!operand.constant) largest = std::max(largest, ElementsOf(operand.value));
  }
  return largest;
}

}  // namespace opgrid
