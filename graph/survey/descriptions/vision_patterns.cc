// Groups of nodes from networks for images.

#include <map>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

/// Feeds "x", an image with 8 channels.
Sizes FeedImage(Sketch& s) {
  s.Word("values", "ordinary;;large");
  s.Size("batch", "1;;2");
  s.Size("channels", "8");
  s.Size("width", "10");
  const Sizes shape = s.Shape("4");
  s.Feed("x", s.Data(shape));
  return shape;
}

/// A convolution of 8 channels that keeps the size.
void AddConv(Sketch& s, std::string_view from, std::string_view to, int64_t outputs = 8,
             int64_t kernel = 3, int64_t group = 1) {
  s.Keep(std::format("{}_w", to),
         s.Weights({outputs, 8 / group, kernel, kernel}, 8 / group * kernel * kernel));
  s.Keep(std::format("{}_b", to), s.Weights({outputs}));
  s.Nodes(
      "{0} = Conv <kernel_shape=[{2},{2}], pads=[{3},{3},{3},{3}], strides=[1,1], "
      "dilations=[1,1], group={4}> ({1}, {0}_w, {0}_b)",
      to, from, kernel, kernel / 2, group);
}

/// From "a" to "y", as exporters write it.
void AddActivation(Sketch& s, std::string_view values) {
  const std::string name = s.Word("activation", values);
  for (const auto& [constant, number] : {std::pair("zero", 0), {"three", 3}, {"six", 6}})
    s.Keep(constant, s.Scalar(s.Type(), number));
  s.Keep("slope", s.Weights({8, 1, 1}, 9));
  if (name == "relu") s.Nodes("y = Relu(a)");
  if (name == "relu6") s.Nodes("y = Clip(a, zero, six)");
  if (name == "leaky relu") s.Nodes("y = LeakyRelu <alpha=0.1> (a)");
  if (name == "prelu") s.Nodes("y = PRelu(a, slope)");
  if (name == "silu") s.Nodes("g = Sigmoid(a) y = Mul(a, g)");
  if (name == "mish") s.Nodes("p = Softplus(a) g = Tanh(p) y = Mul(a, g)");
  if (name == "hard swish") s.Nodes("g = HardSigmoid <alpha=0.16666667> (a) y = Mul(a, g)");
  if (name == "hard swish by Clip")
    s.Nodes("p = Add(a, three) g = Clip(p, zero, six) m = Mul(a, g) y = Div(m, six)");
}

void ConvBlock(Sketch& s) {
  FeedImage(s);
  const std::string scaling = s.Word("scaling", "BatchNormalization|none;Mul and Add");
  const int64_t kernel = s.Size("kernel", "3;1");
  const int64_t group = s.Word("group", "1|depthwise") == "1" ? 1 : 8;
  AddConv(s, "x", scaling == "none" ? "a" : "c", 8, kernel, group);
  const Sizes channels = scaling == "Mul and Add" ? Sizes{1, 8, 1, 1} : Sizes{8};
  for (const char* name : {"scale", "shift", "mean"}) s.Keep(name, s.Weights(channels));
  s.Keep("variance", s.Random(s.Type(), channels, {0.2, 3}));
  if (scaling == "BatchNormalization")
    s.Nodes("a = BatchNormalization(c, scale, shift, mean, variance)");
  if (scaling == "Mul and Add") s.Nodes("d = Mul(c, scale) a = Add(d, shift)");
  AddActivation(s, "relu|silu;relu6|leaky relu|prelu|mish|hard swish|hard swish by Clip");
}

void Activation(Sketch& s) {
  s.Feed("a", s.Data({1, 8, 6, 10}));
  AddActivation(s, "silu;mish|hard swish|hard swish by Clip");
}

void ResidualBlock(Sketch& s) {
  FeedImage(s);
  AddConv(s, "x", "c");
  s.Nodes("r = Relu(c)");
  AddConv(s, "r", "d");
  const bool is_input_first = s.Word("first operand", "the branch|the input") == "the input";
  s.Nodes("a = {}({})", s.Word("join", "Add|Sub;Mul"), is_input_first ? "x, d" : "d, x");
  AddActivation(s, "relu;silu");
}

void SqueezeExcite(Sketch& s) {
  FeedImage(s);
  const std::string pool = s.Word("pool", "GlobalAveragePool|ReduceMean");
  s.Nodes("m = {} {} (x)", pool, pool == "ReduceMean" ? "<axes=[2,3]>" : "");
  AddConv(s, "m", "c", 8, 1);
  s.Nodes("g = {}(c) y = Mul(x, g)", s.Word("gate", "Sigmoid|HardSigmoid"));
}

void PadThenWindow(Sketch& s) {
  s.Word("values", "ordinary");
  // Among mostly negative values, a padding of 0 is often the largest.
  s.Feed("x", s.Data({1, 8, 6, 10}, {-4, 1}));
  const std::string op = s.Word("operator", "Conv|MaxPool|AveragePool");
  const int64_t first = s.Word("padded", "both sides|the ends") == "the ends" ? 0 : 1;
  s.Keep("pads", MakeIntegers(Sizes{0, 0, first, first, 0, 0, 1, 1}));
  s.Keep("value", s.Scalar(s.Type(), static_cast<double>(s.Number("constant_value", "0;3"))));
  s.Keep("w", s.Weights({8, 8, 3, 3}, 72));
  s.Nodes(R"(p = Pad <mode="{}"> (x, pads, value))", s.Word("mode", "constant;reflect|edge"));
  s.Nodes("y = {} <kernel_shape=[3,3], strides=[2,2]> (p{})", op, op == "Conv" ? ", w" : "");
}

void ChannelShuffle(Sketch& s) {
  const Sizes shape = FeedImage(s);
  const int64_t groups = s.Number("groups", "2|4");
  s.Keep("split", MakeIntegers(Sizes{shape[0], groups, 8 / groups, 6, 10}));
  s.Keep("whole", MakeIntegers(shape));
  AddConv(s, "x", "c");
  s.Nodes("r = Reshape(c, split) t = Transpose <perm=[0,2,1,3,4]> (r) y = Reshape(t, whole)");
}

void Focus(Sketch& s) {
  FeedImage(s);
  s.Keep("ends", MakeIntegers(Sizes{6, 10}));
  s.Keep("axes", MakeIntegers(Sizes{2, 3}));
  s.Keep("steps", MakeIntegers(Sizes{2, 2}));
  const bool is_by_rows = s.Word("order", "by columns|by rows") == "by rows";
  for (int64_t part = 0; part < 4; ++part) {
    const Sizes starts = is_by_rows ? Sizes{part / 2, part % 2} : Sizes{part % 2, part / 2};
    s.Keep(std::format("starts{}", part), MakeIntegers(starts));
    s.Nodes("p{0} = Slice(x, starts{0}, ends, axes, steps)", part);
  }
  s.Keep("w", s.Weights({8, 32, 1, 1}, 32));
  s.Nodes("c = Concat <axis=1> (p0, p1, p2, p3) y = Conv <kernel_shape=[1,1]> (c, w)");
}

void FeaturePyramid(Sketch& s) {
  const Sizes shape = FeedImage(s);
  s.Feed("coarse", s.Data({shape[0], 8, 3, 5}));
  s.Keep("scales", s.Tensor(kFloat32, {4}, [](size_t at) { return at < 2 ? 1 : 2; }));
  const bool is_nearest = s.Word("mode", "nearest|linear") == "nearest";
  s.Nodes("u = Resize <{}> (coarse, , scales)",
          is_nearest ? R"(coordinate_transformation_mode="asymmetric", nearest_mode="floor")"
                     : R"(mode="linear")");
  const std::string join = s.Word("join", "Concat|Add");
  s.Nodes("y = {} {} (u, x)", join, join == "Concat" ? "<axis=1>" : "");
}

void PoolPyramid(Sketch& s) {
  FeedImage(s);
  const int64_t kernel = s.Number("kernel", "5|3");
  for (const auto& [from, to] : {std::pair("x", "a"), {"a", "b"}}) {
    s.Nodes("{0} = MaxPool <kernel_shape=[{2},{2}], pads=[{3},{3},{3},{3}], strides=[1,1]> ({1})",
            to, from, kernel, kernel / 2);
  }
  s.Nodes("y = Concat <axis=1> (x, a, b)");
}

/// Boxes from a grid of anchors, as in YOLOv5.
void AnchorHead(Sketch& s) {
  const Sizes shape = FeedImage(s);
  AddConv(s, "x", "c", 21, 1);
  s.Keep("by_anchor", MakeIntegers(Sizes{shape[0], 3, 7, 6, 10}));
  s.Nodes("r = Reshape(c, by_anchor) t = Transpose <perm=[0,1,3,4,2]> (r) g = Sigmoid(t)");
  if (!s.Yes("decoded", "yes|no")) return;
  s.Keep("parts", MakeIntegers(Sizes{2, 2, 3}));
  s.Keep("two", s.Scalar(s.Type(), 2));
  s.Keep("grid", s.Random(s.Type(), {1, 3, 6, 10, 2}, {0, 2}));
  s.Keep("rows", MakeIntegers(Sizes{shape[0], -1, 7}));
  s.Nodes(
      "centre, size, score = Split <axis=4> (g, parts) moved = Add(centre, grid) "
      "square = Pow(size, two) all = Concat <axis=4> (moved, square, score) "
      "y = Reshape(all, rows)");
}

/// Each side of a box as the mean of a distribution, as in YOLOv8.
void DistributionHead(Sketch& s) {
  s.Feed("x", s.Data({1, 64, s.Size("anchors", "60;8400")}));
  s.Keep("by_side", MakeIntegers(Sizes{1, 4, 16, -1}));
  s.Keep("steps", s.Tensor(s.Type(), {1, 16, 1, 1}, [](size_t at) { return at; }));
  s.Keep("sides", MakeIntegers(Sizes{1, 4, -1}));
  s.Nodes(
      "r = Reshape(x, by_side) t = Transpose <perm=[0,2,1,3]> (r) p = Softmax <axis=1> (t) "
      "m = Conv <kernel_shape=[1,1]> (p, steps) y = Reshape(m, sides)");
}

void Classifier(Sketch& s) {
  FeedImage(s);
  s.Keep("w", s.Weights({12, 8}));
  s.Keep("b", s.Weights({12}));
  s.Nodes("m = GlobalAveragePool(x) f = Flatten <axis=1> (m) g = Gemm <transB=1> (f, w, b)");
  if (s.Yes("softmax", "yes|no")) s.Nodes("y = Softmax <axis=1> (g)");
}

/// An operator between pairs of QuantizeLinear and DequantizeLinear.
void BetweenQuantisers(Sketch& s) {
  const std::string op = s.Word("operator", "Conv;MatMul|Add|MaxPool|AveragePool|Sigmoid|Concat");
  const int32_t type = FindElementType(s.Word("integers", "int8|uint8"))->code;
  const bool is_per_channel = s.Word("weight scales", "one|per channel") == "per channel";
  s.Require(!is_per_channel || op == "Conv");
  // With 8 bits, the sums of some CPU runtimes saturate on some processors.
  const double largest_weight = s.Word("weights of", "7 bits;8 bits") == "7 bits" ? 63 : 127;
  constexpr double kStep = 1.0 / 32;
  s.Keep("step", s.Scalar(kFloat32, kStep));
  s.Keep("zero", s.Scalar(type, type == kInt8 ? 0 : 128));
  for (const char* name : {"a", "b"}) {
    if (name == std::string_view("b") && op != "Add" && op != "Concat") continue;
    // Whole steps, so that no rounding of the input is in question.
    const Value steps = s.Random(kInt64, {1, 8, 6, 10}, {-60, 60});
    s.Feed(name, s.Tensor(kFloat32, steps.shape, [&](size_t at) { return steps.At(at) * kStep; }));
    s.Nodes("{0}q = QuantizeLinear({0}, step, zero) {0}d = DequantizeLinear({0}q, step, zero)",
            name);
  }
  if (op == "Conv" || op == "MatMul") {
    const Sizes scales = is_per_channel ? Sizes{8} : Sizes{};
    s.Keep("wq", s.Random(kInt8, op == "Conv" ? Sizes{8, 8, 3, 3} : Sizes{10, 12},
                          {-largest_weight, largest_weight}));
    s.Keep("w_step", s.Random(kFloat32, scales, {0.001, 0.002}));
    s.Keep("w_zero", s.Random(kInt8, scales, {0, 0}));
    s.Nodes("w = DequantizeLinear <axis=0> (wq, w_step, w_zero)");
  }
  const std::map<std::string, std::string> rest = {
      {"Conv", "<kernel_shape=[3,3], pads=[1,1,1,1]> (ad, w)"},
      {"MatMul", "(ad, w)"},
      {"Add", "(ad, bd)"},
      {"Concat", "<axis=1> (ad, bd)"},
      {"MaxPool", "<kernel_shape=[2,2], strides=[2,2]> (ad)"},
      {"AveragePool", "<kernel_shape=[2,2], strides=[2,2]> (ad)"},
      {"Sigmoid", "(ad)"}};
  s.Nodes("c = {} {} cq = QuantizeLinear(c, step, zero) y = DequantizeLinear(cq, step, zero)", op,
          rest.at(op));
}

}  // namespace

std::span<const PatternDescription> DescribeVisionPatterns() {
  static constexpr auto kTable = std::to_array<PatternDescription>({
      {"activation", Activation},
      {"anchor-head", AnchorHead},
      {"channel-shuffle", ChannelShuffle},
      {"classifier", Classifier},
      {"conv-block", ConvBlock},
      {"distribution-head", DistributionHead},
      {"feature-pyramid", FeaturePyramid},
      {"focus", Focus},
      {"pad-then-window", PadThenWindow},
      {"pool-pyramid", PoolPyramid},
      {"quantised-group", BetweenQuantisers},
      {"residual-block", ResidualBlock},
      {"squeeze-excite", SqueezeExcite},
  });
  return kTable;
}

}  // namespace opgrid
