// Operators that compute each element from the elements at the same place.

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

void Unary(NodeSketch& s) { s.Input(s.Data(s.Shape())); }

void UnaryWithSteps(NodeSketch& s) {
  AskForTies(s);
  Unary(s);
}

void OfPositives(NodeSketch& s) { s.Input(s.Data(s.Shape(), {s.op() == "Acosh" ? 1.1 : 0.1, 4})); }

void OfFractions(NodeSketch& s) {
  s.Word("values", "ordinary");
  s.Input(s.Data(s.Shape(), {-0.95, 0.95}));
}

constexpr Spread kDivisors{.low = 0.4, .high = 4, .has_both_signs = true};

void Reciprocal(NodeSketch& s) { s.Input(s.Data(s.Shape(), kDivisors)); }

void Gelu(NodeSketch& s) {
  s.Vary("approximate", "none|tanh");
  Unary(s);
}

void Clip(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape()));
  s.Vary("min", "-1|absent|0");
  s.Vary("max", "2|absent;;6");
}

void OfNonFinite(NodeSketch& s) {
  const Value finite = MovedData(s, s.Shape());
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::array<double, 3> odd = {kInfinity, -kInfinity, std::nan("")};
  s.Input(s.Tensor(s.Type(), finite.shape,
                   [&](size_t at) { return at % 5 < odd.size() ? odd[at % 5] : finite.At(at); }));
}

void Cast(NodeSketch& s) {
  s.Word("type", "float32|int64|bool;float16|uint8;int32|int8|float64|bfloat16");
  const std::string to =
      s.Word("to", "int32|float32|int64|bool;float16|uint8|int8;float64|int16|bfloat16");
  const int32_t type = FindElementType(to)->code;
  s.Require(type != s.Type());
  s.Word("values", "ordinary");
  // A number that does not fit the new type has no defined value.
  const Value drawn = s.Data(s.Shape(), {to == "uint8" ? 0.0 : -4.0, 4});
  s.Input(
      s.Tensor(s.Type(), drawn.shape, [&](size_t at) { return at % 4 == 0 ? 0 : drawn.At(at); }));
  s.op() == "Cast" ? s.Set("to", type) : s.Constant(s.Random(type, {1}, {0, 1}));
}

void BitCast(NodeSketch& s) {
  s.Require(s.Type() == kFloat32);
  s.Input(MovedData(s, s.Shape()));
  s.Set("to", kInt32);
}

void Dropout(NodeSketch& s) {
  s.Input(MovedData(s, s.Shape()));
  s.Vary("ratio", "0.5|absent");
  if (s.Yes("mask", "no;yes")) s.Outputs("yy");
}

/// The shapes of two operands, by the choice "broadcast".
std::pair<Sizes, Sizes> Broadcast(Sketch& s) {
  const std::string kind =
      s.Word("broadcast", "none|channels|scalar;last axis|both ways|first input;one element|rows");
  const Sizes whole = s.Shape("4;3|5;2|1|6");
  Sizes small(whole.size(), 1);
  const size_t channels = std::min<size_t>(1, whole.size() - 1);
  Sizes rest = whole;
  rest[channels] = 1;
  if (kind == "none") return {whole, whole};
  if (kind == "scalar") return {whole, {}};
  if (kind == "one element") return {whole, {1}};
  if (kind == "last axis") return {whole, {whole.back()}};
  if (kind == "rows") return {whole, rest};
  small[channels] = whole[channels];
  if (kind == "both ways") return {rest, small};
  return kind == "channels" ? std::pair(whole, small) : std::pair(small, whole);
}

void AddOperands(NodeSketch& s, Spread first, Spread second) {
  const auto [left, right] = Broadcast(s);
  const std::string constant = s.Word("constant input", "none|second;first");
  s.Input(s.Data(left, first), constant == "first");
  s.Input(s.Data(right, second), constant == "second");
}

void Binary(NodeSketch& s) {
  s.Word("values", "ordinary;;large|ties");
  // What an unsigned difference below 0 gives is not defined.
  s.Require(s.op() != "Sub" || !ElementTypeName(s.Type()).starts_with("uint"));
  AddOperands(s, {}, {});
}

void Comparison(NodeSketch& s) {
  // Equal is false nearly everywhere without ties.
  s.Word("values", "ties;;ordinary|large");
  s.Word("broadcast", "none|scalar;channels;last axis|both ways|first input");
  AddOperands(s, {}, {});
}

void Division(NodeSketch& s) {
  const bool is_float = s.Data({}).IsFloat();
  if (s.op() == "Mod") s.Set("fmod", s.Yes("fmod of integers", "no|yes") || is_float ? 1 : 0);
  AddOperands(s, {}, kDivisors);
}

void Variadic(NodeSketch& s) {
  if (s.Number("inputs", "2|1|3") == 1) return Unary(s);
  s.Word("broadcast", "none|scalar;channels;last axis|both ways|first input");
  Binary(s);
  if (s.Number("inputs", "2") == 3) s.Input(s.Data(s.Shape()));
}

void Pow(NodeSketch& s) {
  const std::string exponent = s.Word("exponent", "2|3|0.5;-1|1.5|a tensor;-0.5|4|0|1");
  const bool is_fixed = exponent != "a tensor";
  const double power = is_fixed ? std::stod(exponent) : 0.5;
  const bool is_whole = power == std::round(power);
  const Value base = s.Data(s.Shape(), {.low = 0.4, .high = 4, .has_both_signs = is_whole});
  s.Require(base.IsFloat() || (is_whole && power >= 0));
  s.Input(base);
  const int32_t type = s.Yes("integer exponent", "no;yes") ? kInt64 : s.Type();
  s.Require(is_whole || type != kInt64);
  s.Input(is_fixed ? s.Scalar(type, power) : s.Random(type, base.shape, {-2, 2}), is_fixed);
}

void PRelu(NodeSketch& s) {
  s.Word("broadcast", "channels|one element|none;last axis;scalar|rows");
  const auto [data, slope] = Broadcast(s);
  s.Input(s.Data(data));
  s.Weight(s.Weights(slope));
}

void BitShift(NodeSketch& s) {
  s.Vary("direction", "LEFT|RIGHT");
  s.Word("values", "ordinary");
  AddOperands(s, {0, 6}, {0.4, 1.6});
}

void Where(NodeSketch& s) {
  // The first input is the condition.
  s.Word("type", "float32;float16|int64;int32");
  const auto [whole, small] = Broadcast(s);
  const std::string constant = s.Word("constant input", "none|third;condition");
  const bool has_small_condition = s.Yes("broadcast condition", "no;yes");
  s.Input(s.Random(kBool, has_small_condition ? Sizes{whole.back()} : whole, {0, 1}),
          constant == "condition");
  s.Input(MovedData(s, whole));
  s.Input(MovedData(s, small), constant == "third");
}

}  // namespace

std::span<const OperatorDescription> DescribeElementwise() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"Cos Elu Erf Exp HardSigmoid HardSwish LeakyRelu Mish Selu Sigmoid Sin Softplus Softsign "
       "Tanh",
       Unary},
      {"Asinh Atan BitwiseNot Celu Cosh Identity Not Sinh Swish", Unary, Use::kRare},
      {"Abs Ceil Floor Neg Relu Round Sign", UnaryWithSteps},
      {"Shrink ThresholdedRelu", UnaryWithSteps, Use::kRare},
      {"Log Sqrt", OfPositives},
      {"Acosh", OfPositives, Use::kRare},
      {"Acos Asin Atanh Tan", OfFractions, Use::kRare},
      {"Reciprocal", Reciprocal},
      {"Gelu", Gelu},
      {"Clip", Clip},
      {"IsInf IsNaN", OfNonFinite, Use::kRare},
      {"Cast", Cast},
      {"CastLike", Cast, Use::kRare},
      {"BitCast", BitCast, Use::kRare},
      {"Dropout", Dropout, Use::kRare},
      {"Add Mul Sub", Binary},
      {"And BitwiseAnd BitwiseOr BitwiseXor Or Xor", Binary, Use::kRare},
      {"Equal Greater Less", Comparison},
      {"GreaterOrEqual LessOrEqual", Comparison, Use::kRare},
      {"Div", Division},
      {"Mod", Division, Use::kRare},
      {"Max Min", Variadic},
      {"Mean Sum", Variadic, Use::kRare},
      {"Pow", Pow},
      {"PRelu", PRelu},
      {"BitShift", BitShift, Use::kRare},
      {"Where", Where},
  });
  return kTable;
}

}  // namespace opgrid
