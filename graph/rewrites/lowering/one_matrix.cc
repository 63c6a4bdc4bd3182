// DFT(x: [1, 64, 1])  =>  Reshape(MatMul(Reshape(x, [1, 64]), a constant of 64 by 128))
//
// For any operator that is linear in what is fed to it. The reference is asked for each row of the
// matrix, so this is only for small tensors.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostRows = 2048;
constexpr int64_t kMostEntries = int64_t{1} << 20;

/// Whether the operator is linear, plus a constant, in these inputs together.
bool IsLinearIn(const onnx::NodeProto& node, const std::vector<int>& slots) {
  const std::string& op = node.op_type();
  const auto are_among = [&](std::initializer_list<int> linear) {
    return std::ranges::all_of(slots,
                               [&](int slot) { return std::ranges::contains(linear, slot); });
  };
  if (op == "Concat") return true;
  if (op == "MatMul" || op == "Einsum") return slots.size() == 1;
  if (op == "Conv" || op == "ConvTranspose" || op == "Gemm")
    return are_among({0, 2}) || are_among({1, 2});
  if (op == "RoiAlign") return StringAttribute(node, "mode", "avg") == "avg" && are_among({0});
  if (op == "Pad") return are_among({0, 2});
  if (op == "TensorScatter") return are_among({0, 1});
  if (!op.starts_with("Scatter")) return are_among({0});
  const std::string_view reduction = StringAttribute(node, "reduction", "none");
  return (reduction == "none" || reduction == "add") && are_among({0, 2});
}

}  // namespace

Expected<> WriteAsOneMatrix(Replacement& with) {
  if (with.HasOutput(1)) return Invalid("it has a second output");
  std::vector<int> slots;
  std::map<int, Value> zeros;
  int64_t rows = 0;
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    if (!with.HasInput(slot) || with.Input(slot).constant) continue;
    if (with.Input(slot).element_type() != kFloat32)
      return Invalid("an input that is fed is not float32");
    const Sizes shape = TRY(with.ShapeOf(slot));
    rows += Product(shape);
    if (rows > kMostRows) return Invalid("its inputs have over {} elements", kMostRows);
    slots.push_back(slot);
    zeros[slot] = MakeTensor(kFloat32, shape, [](size_t) { return 0; });
  }
  if (slots.empty() || !IsLinearIn(with.node(), slots))
    return Invalid("it is not linear in what is fed");
  const Value offset = TRY(with.Probe(zeros));
  const auto columns = static_cast<int64_t>(offset.count());
  if (rows * columns > kMostEntries)
    return Invalid("its matrix would have over {} entries", kMostEntries);
  if (!IsFinite(offset)) {
    return Invalid("it fills with a number that is not finite");
  }

  std::optional<Term> sum;
  for (const auto& [slot, zero] : zeros) {
    const Term input = InputTerm(with, slot);
    std::vector<Value> responses;
    for (size_t row = 0; row < zero.count(); ++row) {
      std::map<int, Value> inputs = zeros;
      inputs[slot] = MakeTensor(kFloat32, zero.shape, [&](size_t at) { return at == row; });
      responses.push_back(TRY(with.Probe(inputs)));
    }
    const Term matrix = input.Table({input.count(), columns}, [&](int64_t at) {
      return responses[at / columns].At(at % columns) - offset.At(at % columns);
    });
    const Term product = input.Reshape({1, input.count()}).Call("MatMul", {matrix});
    sum = sum ? *sum + product : product;
  }
  if (std::ranges::any_of(offset.floats(), std::identity())) {
    sum = *sum + sum->Table({1, columns}, [&](int64_t at) { return offset.At(at); });
  }
  with.RestrictToFiniteValues();
  return sum->Reshape(offset.shape).Give();
}

}  // namespace opgrid
