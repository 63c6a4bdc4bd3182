// Operators that take or give quantised integers.

#include "graph/survey/description.h"

namespace opgrid {
namespace {

int32_t IntegerType(Sketch& s) { return FindElementType(s.Word("integers", "uint8|int8"))->code; }

Value Integers(Sketch& s, const Sizes& shape) {
  return s.Random(IntegerType(s), shape, {-128, 255});
}

/// Near the middle of the type.
Value ZeroPoint(Sketch& s, const Sizes& shape) {
  return s.Random(IntegerType(s), shape,
                  IntegerType(s) == kInt8 ? Interval{-9, 9} : Interval{119, 137});
}

void Quantise(NodeSketch& s) {
  s.Word("values", "ordinary;large");
  const Sizes shape = s.Shape("4;3|2");
  const bool is_per_channel = s.Word("scales", "one|per channel") == "per channel";
  const Sizes scales = is_per_channel ? Sizes{shape[1]} : Sizes{};
  s.Leave("axis");
  s.Require(s.op() == "DequantizeLinear" || s.Type() == kFloat32);
  s.Input(s.op() == "QuantizeLinear" ? s.Data(shape) : Integers(s, shape));
  s.Constant(s.Random(kFloat32, scales, {0.03, 0.05}));
  s.Constant(ZeroPoint(s, scales));
}

void QuantiseDynamically(NodeSketch& s) {
  s.Input(s.Data(s.Shape("4|2")));
  s.Outputs("yyy");
}

void IntegerProduct(NodeSketch& s) {
  Sizes data = {1, 6, 16};
  Sizes weights = {16, 12};
  if (s.op().contains("Conv")) {
    s.Word("padding", "even|none");
    s.Size("kernel", "3|1");
    s.Number("rank", "4;3");
    const Window window = DescribeWindow(s);
    s.Leave("group");
    data = window.input;
    weights = {12, data[1]};
    weights.append_range(window.kernel);
  }
  s.Input(Integers(s, data));
  if (!s.op().starts_with("QLinear")) {
    s.Weight(Integers(s, weights));
    s.Constant(ZeroPoint(s, {}));
    s.Constant(ZeroPoint(s, {}));
    return;
  }
  const auto add_scale = [&](double scale) {
    s.Constant(s.Scalar(kFloat32, scale));
    s.Constant(ZeroPoint(s, {}));
  };
  add_scale(0.03);
  s.Weight(Integers(s, weights));
  add_scale(0.002);
  add_scale(0.08);
}

}  // namespace

std::span<const OperatorDescription> DescribeQuantised() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"DequantizeLinear QuantizeLinear", Quantise, Use::kRare},
      {"DynamicQuantizeLinear", QuantiseDynamically, Use::kRare},
      {"ConvInteger MatMulInteger QLinearConv QLinearMatMul", IntegerProduct, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
