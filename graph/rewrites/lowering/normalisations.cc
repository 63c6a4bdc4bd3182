// LayerNormalization(x, w, b)  =>  d = x - mean(x), d / Sqrt(mean(d * d) + epsilon) * w + b
//
// The normalisations and the Softmaxes as their formulas. Most need only a fixed rank.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

struct Standardised {
  Term result;
  Term mean;
  Term variance;
};

Standardised Standardise(const Term& x, const Sizes& axes, double epsilon) {
  const Term mean = x.Reduce("ReduceMean", axes);
  const Term centred = x - mean;
  const Term variance = (centred * centred).Reduce("ReduceMean", axes);
  return {centred / (variance + epsilon).Call("Sqrt"), mean, variance};
}

/// An input with one number for each channel, in the shape that broadcasts.
Expected<Term> PerChannel(Replacement& with, int slot) {
  Term numbers = TRY(FixedInput(with, slot));
  Sizes shape(TRY(with.RankOf(0)), 1);
  if (shape.size() < 2) return numbers;
  shape[1] = numbers.count();
  return numbers.Cast(with.Input(0).element_type()).Reshape(shape);
}

Expected<> NormaliseLayer(Replacement& with, const Term& x, const NodeDraft& node) {
  if (with.Input(0).element_type() != kFloat32) return Invalid("its input is not float32");
  const int64_t first = TRY(with.AxisOf(0, TRY(node.Integers("axis")).at(0)));
  const Sizes axes = CountUp(TRY(with.RankOf(0)) - first, first);
  const double epsilon = node.Real("epsilon");
  if (with.node().op_type() == "RMSNormalization") {
    return (x / ((x * x).Reduce("ReduceMean", axes) + epsilon).Call("Sqrt") * InputTerm(with, 1))
        .Give();
  }
  const auto [result, mean, variance] = Standardise(x, axes, epsilon);
  const Term scaled = result * InputTerm(with, 1);
  TRY((with.HasInput(2) ? scaled + InputTerm(with, 2) : scaled).Give(0));
  TRY(mean.Give(1));
  return (variance + epsilon).Call("Sqrt").Call("Reciprocal").Give(2);
}

Expected<> NormaliseBatch(Replacement& with, const Term& x, const NodeDraft& node) {
  const Term scale = TRY(PerChannel(with, 1));
  const Term bias = TRY(PerChannel(with, 2));
  const Term mean = TRY(PerChannel(with, 3));
  const Term variance = TRY(PerChannel(with, 4));
  if (IntAttribute(with.node(), "training_mode") == 0) {
    if (with.HasOutput(1) || IntAttribute(with.node(), "spatial", 1) == 0) {
      return Invalid("it has an old opset's training or spatial mode");
    }
    const Term factor = scale / (variance + node.Real("epsilon")).Call("Sqrt");
    return (x * factor + (bias - mean * factor)).Give();
  }
  Sizes axes = CountUp(TRY(with.RankOf(0)));
  std::erase(axes, 1);
  const Standardised batch = Standardise(x, axes, node.Real("epsilon"));
  const double kept = node.Real("momentum");
  TRY((batch.result * scale + bias).Give(0));
  TRY((batch.mean * (1 - kept) + mean * kept).Give(1));
  return (batch.variance * (1 - kept) + variance * kept).Give(2);
}

Expected<> NormaliseGroups(Replacement& with, const Term& x, const NodeDraft& node) {
  const Sizes shape = TRY(with.ShapeOf(0));
  const int64_t groups = IntAttribute(with.node(), "num_groups", 1);
  if (groups < 1 || shape.at(1) % groups != 0)
    return Invalid("its groups do not divide its channels");
  if (with.SizeOf(1, 0) != shape[1]) return Invalid("its scale is not one for each channel");
  const Term grouped = x.Reshape({1, shape[0] * groups, 1, x.count() / shape[0] / groups});
  const Term result = Standardise(grouped, {2, 3}, node.Real("epsilon")).result.Reshape(shape);
  return (result * TRY(PerChannel(with, 1)) + TRY(PerChannel(with, 2))).Give();
}

Expected<> NormaliseLocally(Replacement& with, const Term& x, const NodeDraft& node) {
  TRY(with.ShapeOf(0));
  const int64_t size = TRY(node.Integers("size")).at(0);
  const int64_t channels = x.size(1);
  const Term band = x.Table({channels, channels}, [&](int64_t at) {
    const int64_t offset = at / channels - at % channels;
    return offset >= -((size - 1) / 2) && offset <= size / 2 ? 1 : 0;
  });
  with.RestrictToFiniteValues();
  const Term energy = (x * x).Times(1, band) * (node.Real("alpha") / static_cast<double>(size));
  return (x * (energy + node.Real("bias")).Call("Pow", {x.Scalar(-node.Real("beta"))})).Give();
}

Expected<> NormaliseAlongAxis(Replacement& with, const Term& x, const NodeDraft& node) {
  const std::string& op = with.node().op_type();
  const int64_t axis = TRY(with.AxisOf(0, TRY(node.Integers("axis")).at(0)));
  if (op == "LpNormalization") {
    const Term norm = IntAttribute(with.node(), "p", 2) == 1
                          ? x.Call("Abs").Reduce("ReduceSum", {axis})
                          : (x * x).Reduce("ReduceSum", {axis}).Call("Sqrt");
    // Zeros stay zeros.
    return (x / (norm + (1 - norm.Call("Sign")))).Give();
  }
  const Sizes axes = CountUp(with.opset() < 13 ? TRY(with.RankOf(0)) - axis : 1, axis);
  const Term shifted = x - x.Reduce("ReduceMax", axes);
  const Term powers = shifted.Call("Exp");
  const Term sum = powers.Reduce("ReduceSum", axes);
  return (op == "Softmax" ? powers / sum : shifted - sum.Call("Log")).Give();
}

}  // namespace

Expected<> WriteNormalisationAsFormula(Replacement& with) {
  const std::string& op = with.node().op_type();
  const Term x = TRY(FloatInput(with));
  const NodeDraft node(with);
  if (op == "LayerNormalization" || op == "RMSNormalization") return NormaliseLayer(with, x, node);
  if (op == "BatchNormalization") return NormaliseBatch(with, x, node);
  if (op == "GroupNormalization") return NormaliseGroups(with, x, node);
  if (op == "LRN") return NormaliseLocally(with, x, node);
  if (op != "InstanceNormalization") return NormaliseAlongAxis(with, x, node);
  const Term result =
      Standardise(x, CountUp(TRY(with.RankOf(0)) - 2, 2), node.Real("epsilon")).result;
  return (result * TRY(PerChannel(with, 1)) + TRY(PerChannel(with, 2))).Give();
}

}  // namespace opgrid
