// Gemm(a, b, c, transB=1, alpha=2)  =>  Add(Mul(MatMul(a, Transpose(b)), 2), c)
//
// For floats. What is constant is transposed and scaled in advance. With a beta of 0, runtimes
// disagree on whether a NaN in c counts, so that is declined unless c is a constant.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> GemmToMatMul(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  if (!with.Input(0).IsFloat()) return Invalid("its input does not hold floats");
  const auto factor = [&](std::string_view name) {
    const onnx::AttributeProto* attribute = FindAttribute(node, name);
    return attribute == nullptr ? 1.0F : attribute->f();
  };
  const auto scaled = [&](const std::string& value, float by) -> std::string {
    if (by == 1) return value;
    const Value scalar = MakeTensor(with.Input(0).element_type(), {}, [&](size_t) { return by; });
    return with.Add("Mul", {value, with.Constant(scalar)});
  };
  const auto matrix = [&](int slot, std::string_view flag) {
    const std::string& value = node.input(slot);
    return IntAttribute(node, flag) == 0 ? value : with.Transpose(value, {1, 0});
  };
  std::string result =
      scaled(with.Add("MatMul", {matrix(0, "transA"), matrix(1, "transB")}), factor("alpha"));
  if (with.HasInput(2)) {
    if (factor("beta") == 0) {
      TRY(with.ConstantAt(2, "C"));
    } else {
      result = with.Add("Add", {result, scaled(node.input(2), factor("beta"))});
    }
  }
  with.Give(0, result);
  return {};
}

}  // namespace opgrid
