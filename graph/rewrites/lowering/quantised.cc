// QuantizeLinear(x, s, z)      =>  Cast(Clip(Round(x / s) + z, 0, 255))
// MatMulInteger(a, b, za, zb)  =>  Cast(MatMul(a - za, b - zb))
//
// The same whole numbers, computed in float32. The Casts between two such nodes are then idle.

#include "graph/rewrites/lowering/quantised.h"

#include <cmath>

#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// A scale or a zero point as float32. A list of several lies along `axis` of a tensor of `rank`.
Expected<Term> ReadParameter(Replacement& with, int slot, int64_t rank, int64_t axis) {
  const Term numbers = TRY(FixedInput(with, slot)).Cast(kFloat32);
  if (numbers.count() == 1) return numbers.Reshape({});
  if (numbers.shape().size() > 1) return Invalid("it is quantised in blocks");
  Sizes shape(rank, 1);
  shape.at(axis < 0 ? axis + rank : axis) = numbers.count();
  return numbers.Reshape(shape);
}

/// An input of integers, less its zero point.
Expected<Term> ReadSteps(Replacement& with, int slot, int zero_slot, int64_t axis) {
  const ElementType* type = FindElementType(with.Input(slot).element_type());
  if (type == nullptr || type->kind != ElementType::Kind::kInteger || type->bits < 8) {
    return Invalid("its input does not hold integers of 8 bits or more");
  }
  Term steps = InputTerm(with, slot).Cast(kFloat32);
  if (!with.HasInput(zero_slot) || LoneNumber(with.Input(zero_slot)) == 0) return steps;
  return steps - TRY(ReadParameter(with, zero_slot, with.RankOf(slot).value_or(0), axis));
}

/// Rounds, moves by the zero point, and saturates at the ends of the output's type.
Expected<> GiveSteps(Replacement& with, const Term& exact, int zero_slot, int64_t axis) {
  const int32_t code = with.Output(0).element_type();
  const ElementType* type = FindElementType(code);
  if (type == nullptr || type->kind != ElementType::Kind::kInteger || type->bits < 8) {
    return Invalid("its output does not hold integers of 8 bits or more");
  }
  Term steps = exact.Call("Round");
  if (with.HasInput(zero_slot) && LoneNumber(with.Input(zero_slot)) != 0) {
    steps = steps + TRY(ReadParameter(with, zero_slot, with.RankOf(0).value_or(0), axis));
  }
  const auto [lowest, highest] = RangeOfIntegers(*type);
  return steps.Clip(lowest, highest).Cast(code).Give();
}

/// The sums of a MatMul or a Conv of two inputs of integers, with their zero points in these slots.
Expected<Term> MultiplySteps(Replacement& with, int data_zero, int weights, int weights_zero) {
  if (with.node().op_type().contains("MatMul")) {
    return TRY(ReadSteps(with, 0, data_zero, -2))
        .Call("MatMul", {TRY(ReadSteps(with, weights, weights_zero, -1))});
  }
  NodeDraft conv(with, "Conv", TRY(ReadSteps(with, 0, data_zero, 1)).name());
  *conv.node().mutable_attribute() = with.node().attribute();
  conv.SetInput(1, TRY(ReadSteps(with, weights, weights_zero, 0)).name());
  if (const std::optional<int> bias = NodeDraft(with).SlotOf("B"); bias && with.HasInput(*bias)) {
    conv.SetInput(2, InputTerm(with, *bias).Cast(kFloat32).name());
  }
  return Term(with, conv.Add()[0]);
}

/// QLinearConv and QLinearMatMul.
Expected<> Requantise(Replacement& with) {
  const bool is_conv = with.node().op_type() == "QLinearConv";
  const int64_t rank = TRY(with.RankOf(0));
  const Term factor = TRY(ReadParameter(with, 1, rank, is_conv ? 1 : -2)) *
                      TRY(ReadParameter(with, 4, rank, is_conv ? 1 : -1)) /
                      TRY(ReadParameter(with, 6, rank, -2));
  return GiveSteps(with, TRY(MultiplySteps(with, 2, 3, 5)) * factor, 7, -2);
}

}  // namespace

std::pair<double, double> RangeOfIntegers(const ElementType& type) {
  const double count = std::ldexp(1, type.bits);
  const double lowest = type.name.starts_with('u') ? 0 : -count / 2;
  return {lowest, lowest + count - 1};
}

DynamicSteps QuantiseDynamically(const Term& x) {
  constexpr double kTop = 255;
  const Sizes axes = CountUp(x.fact().type.tensor_type().shape().dim_size());
  const Term below = (-x).Reduce("ReduceMax", axes).Call("Relu");
  const Term range = x.Reduce("ReduceMax", axes).Call("Relu") + below;
  // An input of zeros has the scale 1.
  const Term scale = range / x.Scalar(kTop) + (1 - range.Call("Sign"));
  const Term zero = (below / scale).Call("Round").Clip(0, kTop);
  return {((x / scale).Call("Round") + zero).Clip(0, kTop), scale, zero};
}

Expected<> WriteIntegersAsFloats(Replacement& with) {
  const std::string& op = with.node().op_type();
  if (op.ends_with("Integer")) {
    with.Restrict(std::format("such a {} rounds a sum that is over 16,777,216", op));
    return TRY(MultiplySteps(with, 2, 1, 3)).Cast(kInt32).Give();
  }
  if (op.starts_with("QLinear")) return Requantise(with);
  const int real = op == "DynamicQuantizeLinear" ? 0 : 1;
  if (with.Input(real).element_type() != kFloat32) return Invalid("its floats are not float32");
  if (IntAttribute(with.node(), "block_size") != 0) return Invalid("it is quantised in blocks");
  if (op == "DynamicQuantizeLinear") {
    TRY(with.RankOf(0));
    const auto [steps, scale, zero] = QuantiseDynamically(InputTerm(with, 0));
    TRY(steps.Cast(kUint8).Give(0));
    TRY(scale.Give(1));
    return zero.Reshape({}).Cast(kUint8).Give(2);
  }
  const int64_t axis = IntAttribute(with.node(), "axis", 1);
  const Term scale = TRY(ReadParameter(with, 1, with.RankOf(0).value_or(0), axis));
  if (op == "DequantizeLinear") return (TRY(ReadSteps(with, 0, 2, axis)) * scale).Give();
  return GiveSteps(with, InputTerm(with, 0).Cast(kFloat32) / scale, 2, axis);
}

}  // namespace opgrid
