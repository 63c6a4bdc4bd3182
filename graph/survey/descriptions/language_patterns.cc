// Groups of nodes from networks for text and sound.

#include <cmath>
#include <numbers>

#include "graph/survey/description.h"

namespace opgrid {
namespace {

/// Feeds "x", six tokens, and returns their width.
int64_t FeedTokens(Sketch& s) {
  const int64_t width = s.Size("width", "32;;768");
  s.Feed("x", s.Data({s.Size("batch", "1;;2"), 6, width}));
  return width;
}

void KeepScalar(Sketch& s, std::string_view name, double number) {
  s.Keep(name, s.Scalar(s.Type(), number));
}

void SpeltOutNorm(Sketch& s) {
  const int64_t width = FeedTokens(s);
  s.Keep("scale", s.Weights({width}));
  s.Keep("shift", s.Weights({width}));
  KeepScalar(s, "two", 2);
  KeepScalar(s, "epsilon", std::stod(s.Word("epsilon", "1e-5;0.25")));
  const bool is_centred = s.Word("kind", "layer|RMS") == "layer";
  const char* centred = is_centred ? "c" : "x";
  if (is_centred) s.Nodes("m = ReduceMean <axes=[-1]> (x) c = Sub(x, m)");
  const std::string square = s.Word("square", "Pow|Mul");
  s.Nodes("q = {}({}, {})", square, centred, square == "Pow" ? "two" : centred);
  s.Nodes(
      "v = ReduceMean <axes=[-1]> (q) e = Add(v, epsilon) d = Sqrt(e) n = Div({}, d) "
      "scaled = Mul(n, scale)",
      centred);
  if (is_centred) s.Nodes("y = Add(scaled, shift)");
}

void GroupNormByInstances(Sketch& s) {
  const int64_t groups = s.Number("groups", "2|1");
  s.Feed("x", s.Data({1, 8, 6, 10}));
  s.Keep("grouped", MakeIntegers(Sizes{0, groups, -1}));
  s.Keep("whole", MakeIntegers(Sizes{1, 8, 6, 10}));
  s.Keep("ones", s.Tensor(s.Type(), {groups}, [](size_t) { return 1; }));
  s.Keep("zeros", s.Tensor(s.Type(), {groups}, [](size_t) { return 0; }));
  s.Keep("scale", s.Weights({8, 1, 1}));
  s.Keep("shift", s.Weights({8, 1, 1}));
  s.Nodes(
      "g = Reshape(x, grouped) n = InstanceNormalization(g, ones, zeros) "
      "r = Reshape(n, whole) m = Mul(r, scale) y = Add(m, shift)");
}

void UnitLength(Sketch& s) {
  FeedTokens(s);
  KeepScalar(s, "least", 1e-4);
  s.Nodes("n = ReduceL2 <axes=[{}]> (x) c = Clip(n, least) y = Div(x, c)", s.Word("axis", "-1|1"));
}

void SpeltOutGelu(Sketch& s) {
  FeedTokens(s);
  KeepScalar(s, "one", 1);
  KeepScalar(s, "half", 0.5);
  if (s.Word("by", "Erf|Tanh") == "Erf") {
    KeepScalar(s, "root", std::numbers::sqrt2);
    s.Nodes("d = Div(x, root) e = Erf(d)");
  } else {
    KeepScalar(s, "three", 3);
    KeepScalar(s, "cubic", 0.044715);
    KeepScalar(s, "root", std::sqrt(2 / std::numbers::pi));
    s.Nodes("p = Pow(x, three) c = Mul(p, cubic) t = Add(x, c) d = Mul(t, root) e = Tanh(d)");
  }
  s.Nodes("g = Add(e, one) m = Mul(x, g) y = Mul(m, half)");
}

void Linear(Sketch& s) {
  s.Word("values", "ordinary;;large");
  const int64_t width = FeedTokens(s);
  s.Keep("w", s.Weights({width, width}, width));
  const std::string bias = s.Word("bias", "a vector|one for each token");
  s.Keep("b", s.Weights(bias == "a vector" ? Sizes{width} : Sizes{6, 1}));
  s.Nodes("m = MatMul(x, w) a = Add({})", s.Yes("bias first", "no|yes") ? "b, m" : "m, b");
  const std::string after = s.Word("followed by", "nothing;Relu|a residual|a gate");
  if (after == "Relu") s.Nodes("y = Relu(a)");
  if (after == "a residual") s.Nodes("y = Add(a, x)");
  if (after == "a gate") s.Nodes("l, r = Split <axis=-1> (a) g = Sigmoid(r) y = Mul(l, g)");
}

void SpeltOutAttention(Sketch& s) {
  s.Word("values", "ordinary");
  const int64_t tokens = s.Size("tokens", "6;;260");
  const Sizes shape = {s.Size("batch", "1;2"), s.Size("heads", "4;1"), tokens, 8};
  for (const char* name : {"q", "k", "v"}) s.Feed(name, s.Data(shape, {-2, 2}));
  const std::string scaling = s.Word("scaled by", "Div|Mul");
  KeepScalar(s, "scale", scaling == "Div" ? std::sqrt(8.0) : 0.5);
  s.Nodes("t = Transpose <perm=[0,1,3,2]> (k) p = MatMul(q, t) scores = {}(p, scale)", scaling);
  const std::string mask = s.Word("mask", "none|added|causal");
  KeepScalar(s, "never", -1e4);
  s.Feed("padding", s.Tensor(s.Type(), {shape[0], 1, 1, tokens},
                             [](size_t at) { return at % 3 == 2 ? -1e4 : 0; }));
  const auto length = static_cast<size_t>(tokens);
  s.Keep("past", s.Tensor(kBool, {1, 1, tokens, tokens},
                          [&](size_t at) { return at % length <= at / length; }));
  if (mask == "added") s.Nodes("masked = Add(scores, padding)");
  if (mask == "causal") s.Nodes("masked = Where(past, scores, never)");
  s.Nodes("w = Softmax <axis=-1> ({}) y = MatMul(w, v)", mask == "none" ? "scores" : "masked");
}

void SplitHeads(Sketch& s) {
  s.Feed("x", MovedData(s, {1, 6, 96}));
  s.Keep("by_head", MakeIntegers(Sizes{1, 6, 3, 4, 8}));
  s.Keep("part", s.Scalar(kInt64, static_cast<double>(s.Number("part", "0|2"))));
  s.Nodes(
      "r = Reshape(x, by_head) t = Transpose <perm=[2,0,3,1,4]> (r) "
      "y = Gather <axis=0> (t, part)");
}

void RotateHalves(Sketch& s) {
  s.Feed("x", MovedData(s, {1, 4, 6, 8}));
  for (const char* name : {"cosines", "sines"})
    s.Keep(name, s.Random(s.Type(), {1, 1, 6, 8}, {-1, 1}));
  s.Nodes(
      "l, r = Split <axis=-1> (x) n = Neg(r) turned = Concat <axis=-1> (n, l) "
      "a = Mul(x, cosines) b = Mul(turned, sines) y = Add(a, b)");
}

void Embedding(Sketch& s) {
  const int64_t words = s.Size("words", "100;33000");
  s.Feed("ids", s.Random(kInt64, {1, 6}, {0, static_cast<double>(words - 1)}));
  s.Keep("table", s.Weights({words, 32}));
  s.Keep("places", s.Weights({1, 6, 32}));
  s.Nodes("e = Gather(table, ids) y = Add(e, places)");
}

/// Booleans that stay inside the model, which some toolchains do not take at its ends.
void Mask(Sketch& s) {
  s.Word("values", "ties");
  s.Feed("x", s.Data({1, 8, 6, 10}));
  KeepScalar(s, "low", -1);
  KeepScalar(s, "high", 2);
  const std::string logic = s.Word("logic", "none;Not|And|Or");
  s.Nodes("{} = {}(x, low)", logic == "none" ? "mask" : "first",
          s.Word("comparison", "Greater;Less|Equal"));
  if (logic == "Not") s.Nodes("mask = Not(first)");
  if (logic == "And") s.Nodes("second = Less(x, high) mask = And(first, second)");
  if (logic == "Or") s.Nodes("second = Equal(x, high) mask = Or(first, second)");
  if (s.Word("used by", "Where|Cast") == "Where") return s.Nodes("y = Where(mask, x, high)");
  s.Nodes("marks = Cast <to={}> (mask) y = Mul(x, marks)", s.Type());
}

}  // namespace

std::span<const PatternDescription> DescribeLanguagePatterns() {
  static constexpr auto kTable = std::to_array<PatternDescription>({
      {"embedding", Embedding},
      {"gelu-block", SpeltOutGelu},
      {"group-norm", GroupNormByInstances},
      {"layer-norm", SpeltOutNorm},
      {"linear", Linear},
      {"mask", Mask},
      {"rotate-halves", RotateHalves},
      {"self-attention", SpeltOutAttention},
      {"split-heads", SplitHeads},
      {"unit-length", UnitLength},
  });
  return kTable;
}

}  // namespace opgrid
