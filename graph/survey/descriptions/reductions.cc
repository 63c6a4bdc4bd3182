// Operators that work along axes: reductions, normalisations and losses.

#include <algorithm>
#include <ranges>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

constexpr std::string_view kLongRows = "10;8200;1|2050|33000";

void Reduce(NodeSketch& s) {
  const bool multiplies = s.op() == "ReduceProd";
  s.Size("width", multiplies ? "10;;1" : kLongRows);
  s.Word("values", s.op() == "ReduceLogSumExp" ? "ordinary|large" : "ordinary;;large|ties");
  // ONNX does not say how an integer result is rounded.
  if (s.op() == "ReduceMean" || s.op() == "ReduceL2" || s.op().starts_with("ReduceLog"))
    s.Word("type", "float32;float16;float64|bfloat16");
  Spread spread;
  if (s.op() == "ReduceLogSum") spread = {0.1, 4};
  if (multiplies) spread = {.low = 0.7, .high = 1.3, .has_both_signs = true};
  s.Input(s.Data(s.Shape("4|3;2|5;1|6"), spread));
  s.Vary("axes", "[1]|[-1]|[2,3];[2]|absent;[0]|[1,3]|[3,2]|[1,2,3]");
  s.Leave("noop_with_empty_axes");
}

/// Random integers would have ties, and their type would then get the blame for a fault with ties.
Value RankedData(Sketch& s, const Sizes& shape) {
  Value data = s.Data(shape);
  if (data.IsFloat() || s.Word("values", "ordinary") != "ordinary") return data;
  return s.Tensor(s.Type(), shape, [](size_t at) { return at * 37 % 101; });
}

void ArgExtreme(NodeSketch& s) {
  s.Word("values", "ordinary|ties;;large");
  s.Size("width", "10;;1|2050|33000");
  Sizes shape = s.Shape("4;3|2;1|5");
  s.VaryAxis(shape, "1|-1;0|2|3");
  s.Input(RankedData(s, shape));
}

void TopK(NodeSketch& s) {
  AskForTies(s);
  s.Size("width", kLongRows);
  Sizes shape = s.Shape("4;3|2;1|5");
  const size_t axis = s.VaryAxis(shape, "-1|1;;0|2");
  const int64_t k = s.Size("k", "3;1|300;2050");
  shape[axis] = std::max(shape[axis], k);
  s.Input(RankedData(s, shape));
  s.Has("k") ? s.Set("k", k) : s.Set("K", Sizes{k});
  // Any order is right without it.
  s.Set("sorted", 1, /*is_default=*/true);
  s.Outputs("yy");
}

void Cumulative(NodeSketch& s) {
  s.Size("width", "10;;1|2050");
  Sizes shape = s.Shape("4|2;3;1|5");
  s.Word("values", "ordinary;;large");
  // The axis is an input, which must come after the data.
  const int64_t axis = s.Number("axis", "1|-1;0|2|3;-2");
  if (axis == 0) shape[0] = std::max<int64_t>(shape[0], 3);
  s.Require(axis >= -std::ssize(shape) && axis < std::ssize(shape));
  s.Input(s.Data(shape, s.op() == "CumSum" ? Spread{} : Spread{0.7, 1.3, true}));
  s.Set("axis", axis);
}

void Softmax(NodeSketch& s) {
  s.Word("values", s.op() == "Hardmax" ? "ordinary|ties" : "ordinary;large;ties");
  s.Size("width", kLongRows);
  s.Size("channels", "8;;3|8200");
  Sizes shape = s.Shape("4|3;2|5;1|6");
  s.VaryAxis(shape, "-1|1|2;0|3;-2");
  s.Input(s.Data(shape));
}

void LpNormalization(NodeSketch& s) {
  Sizes shape = s.Shape("4|2;3;5");
  s.VaryAxis(shape, "-1|1;2");
  s.Vary("p", "2|1");
  s.Input(s.Data(shape));
}

void LayerNormalization(NodeSketch& s) {
  s.Size("width", kLongRows);
  Sizes shape = s.Shape("3|4;2|5");
  const size_t axis = s.VaryAxis(shape, "-1|1;2;-2");
  const Sizes row(std::from_range, shape | std::views::drop(axis));
  s.Input(s.Data(shape));
  s.Weight(s.Weights(row));
  if (s.op() != "LayerNormalization") return;
  if (s.Yes("bias", "yes|no")) s.Weight(s.Weights(row));
  if (s.Yes("statistics", "no;yes")) s.Outputs("yyy");
}

void ByChannel(NodeSketch& s) {
  const bool has_statistics = s.op() == "BatchNormalization";
  s.Size("width", has_statistics ? "10;;1|8200" : kLongRows);
  const Sizes shape = s.Shape(has_statistics ? "4;2|3|5" : "4;3|5");
  if (s.op() == "GroupNormalization") s.Vary("num_groups", "2|1|8");
  s.Input(s.Data(shape));
  s.Weight(s.Weights({shape[1]}));
  s.Weight(s.Weights({shape[1]}));
  if (!has_statistics) return;
  s.Weight(s.Weights({shape[1]}));
  s.Weight(s.Random(s.Type(), {shape[1]}, {0.2, 3}));
}

void LocalResponse(NodeSketch& s) {
  s.Vary("size", "5|3;;7");
  // With the default, the output is nearly the input.
  s.Vary("alpha", "0.25|absent");
  s.Input(s.Data(s.Shape("4")));
}

void MeanVariance(NodeSketch& s) {
  s.Vary("axes", "[0,2,3]|[2,3];[1,2,3]");
  s.Input(s.Data(s.Shape("4")));
}

void Loss(NodeSketch& s) {
  Sizes shape = s.Shape("2|4;3");
  s.Vary("reduction", "mean|none;sum");
  s.Vary("ignore_index", "absent;1");
  s.Input(s.Data(shape));
  const int64_t classes = shape[1];
  shape.erase(shape.begin() + 1);
  s.Input(s.Random(kInt64, shape, {0, static_cast<double>(classes - 1)}));
  if (s.Yes("class weights", "no;yes")) s.Constant(s.Random(s.Type(), {classes}, {0.5, 2}));
}

}  // namespace

std::span<const OperatorDescription> DescribeReductions() {
  static constexpr auto kTable = std::to_array<OperatorDescription>({
      {"ReduceMax ReduceMean ReduceSum", Reduce},
      {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMin ReduceProd ReduceSumSquare",
       Reduce, Use::kRare},
      {"ArgMax", ArgExtreme},
      {"ArgMin", ArgExtreme, Use::kRare},
      {"TopK", TopK},
      {"CumSum", Cumulative},
      {"CumProd", Cumulative, Use::kRare},
      {"LogSoftmax Softmax", Softmax},
      {"Hardmax", Softmax, Use::kRare},
      {"LpNormalization", LpNormalization, Use::kRare},
      {"LayerNormalization", LayerNormalization},
      {"RMSNormalization", LayerNormalization, Use::kRare},
      {"BatchNormalization InstanceNormalization", ByChannel},
      {"GroupNormalization", ByChannel, Use::kRare},
      {"LRN", LocalResponse, Use::kRare},
      {"MeanVarianceNormalization", MeanVariance, Use::kRare},
      {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", Loss, Use::kRare},
  });
  return kTable;
}

}  // namespace opgrid
