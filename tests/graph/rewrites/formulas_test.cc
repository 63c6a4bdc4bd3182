#include <absl/strings/str_split.h>

#include "shared/rewrites/catalog.h"
#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

std::vector<std::string> OperatorsOf(std::string_view rewrite) {
  return absl::StrSplit(FindRewrite(rewrite)->ops, ' ');
}

/// The operator on numbers within its domain. Only `op` is one that a formula takes.
Sketch DrawUnary(Draw& draw, const std::string& op) {
  double scale = draw.Of({0.1, 1.0, 5.0});
  double shift = 0;
  if (op == "Acos" || op == "Asin" || op == "Atanh" || op == "Tan") scale = 0.49;
  if (op == "Acosh" || op == "Sqrt" || op == "Reciprocal") shift = 2 * scale + 1.1;
  std::string attributes;
  if (op == "Celu" || op == "Elu" || op == "LeakyRelu" || op == "ThresholdedRelu" ||
      op == "HardSigmoid" || op == "Swish") {
    attributes = draw.Of({"", "<alpha = 0.3>", "<alpha = 2.0>"});
  }
  if (op == "Gelu") attributes = draw.Of({"", "<approximate = \"tanh\">"});
  if (op == "Shrink") attributes = draw.Of({"", "<bias = 0.2, lambd = 1.0>"});
  return {op == "Swish" ? 24 : 20,
          "float[n, 64] x",
          {std::format("float scale = {{{}}}", scale), std::format("float shift = {{{}}}", shift)},
          std::format("s = Mul(x, scale) t = Add(s, shift) y = {}{}(t)", op, attributes)};
}

TEST(Formulas, AreEquivalentForEachOfTheirOperators) {
  for (const char* rewrite : {"formula", "by-exp", "by-pow", "by-roots", "series"}) {
    for (const std::string& op : OperatorsOf(rewrite)) {
      if (op == "Div") continue;
      ForEachDraw(6, [&](Draw& draw) {
        ExpectReplaced(op, rewrite, DrawUnary(draw, op), Sameness::kWhereFinite);
      });
    }
  }
  for (const char* rewrite : {"by-pow", "by-roots"}) {
    ExpectReplaced("Div", rewrite, {13, "float[n, 8] a, float[8] b", {}, "y = Div(a, b)"},
                   Sameness::kWhereFinite);
  }
  ExpectDeclined("formula", {13, "int32[2] x", {}, "y = Shrink(x)", "int32[?] y"}, "float");
}

TEST(Formulas, RoundTiesToEven) {
  ExpectReplaced(
      "Round", "formula",
      {13,
       "float[64] x",
       {"float half = {0.5}", "float big = {8}"},
       "s = Mul(x, big) i = Cast<to = 6>(s) f = Cast<to = 1>(i) t = Add(f, half) y = Round(t)"},
      Sameness::kWhereFinite);
}

/// The input of the node is `x` times each of the factors.
Sketch Scaled(const std::string& type, const std::string& call,
              const std::vector<std::string>& factors) {
  return {18,
          "float[16, 1] x",
          {std::format("float[{}] k = {{{}}}", factors.size(), Join(factors))},
          std::format("a = Abs(x) m = Mul(a, k) t = Cast<to = {}>(m) u = {} y = Cast<to = 1>(u)",
                      type, call)};
}

TEST(Formulas, HoldFarFromOne) {
  for (const auto& [rewrite, sketch] : {
           std::pair("series", Scaled("1", "Log(t)", {"1e-6", "1e-3", "1e3", "1e7"})),
           {"by-exp", Scaled("1", "Exp(t)", {"-40", "-5", "5"})},
           {"formula", Scaled("1", "Asinh(t)", {"1e-3", "-1e20", "1e30"})},
           {"norm-formula", Scaled("10", "LpNormalization<axis = 0>(t)", {"0", "1"})},
       }) {
    ExpectEquivalent(rewrite, sketch, Sameness::kWhereFinite);
  }
  ExpectReplaced("Round", "formula",
                 {13,
                  "float[64] x",
                  {"float big = {8388609}"},
                  "t = Add(x, big) r = Round(t) y = Sub(r, big)"},
                 Sameness::kWhereFinite);
}

TEST(Limits, AreStatedWhereRandomInputsWouldNotShowThem) {
  const auto limits = [](std::string_view rewrite, const std::string& body) {
    const Sketch sketch{18, "float[8] x", {"float k = {41}"}, body};
    return Join(RewriteSketch(rewrite, sketch).applied.value().narrowings());
  };
  using testing::HasSubstr;
  EXPECT_THAT(limits("other-arithmetic", "q = Div(x, k) n = Sqrt(q) y = Floor(n)"),
              HasSubstr("Floor"));
  EXPECT_THAT(limits("by-pow", "q = Div(x, k) i = Cast<to = 7>(q) y = Cast<to = 1>(i)"),
              HasSubstr("Cast"));
  for (const std::string reader : {"Less(q, k)", "GreaterOrEqual(q, k)", "Round(q)"}) {
    EXPECT_THAT(limits("by-roots", "q = Div(x, k) r = " + reader + " y = Cast<to = 1>(r)"),
                HasSubstr(OperatorOf(reader)));
  }
  EXPECT_THAT(limits("by-roots", "q = Div(x, k) y = Mod<fmod = 1>(q, k)"), HasSubstr("Mod"));
  EXPECT_THAT(limits("by-roots", R"(c = Cast<to = 9>(k) q = If<
      then_branch = a () => (float[8] d) { d = Div(x, k) },
      else_branch = b () => (float[8] n) { n = Neg(x) }>(c) y = Floor(q))"),
              HasSubstr("Floor"));
  EXPECT_THAT(limits("reduce-each-axis",
                     "s = Constant<value_ints = [2, 4]>() r = Reshape(x, s) "
                     "m = ReduceMean(r) y = Floor(m)"),
              HasSubstr("Floor"));
  EXPECT_THAT(limits("formula", "y = Asinh(x)"), HasSubstr("infinit"));
  EXPECT_EQ(limits("other-arithmetic", "f = Floor(x) y = Div(f, k)"), "");
  EXPECT_THAT(limits("function-body", "y = Softplus(x)"), HasSubstr("overflow"));
  EXPECT_THAT(limits("series", "y = Sin(x)"), HasSubstr("grows"));
  EXPECT_THAT(limits("by-relu", "y = Clip(x, k)"), HasSubstr("digits"));
  EXPECT_THAT(
      limits("drop-cast-pairs", "r = Round(x) i = Cast<to = 3>(r) f = Cast<to = 1>(i) y = Neg(f)"),
      HasSubstr("int8"));
}

TEST(FloorByDigits, IsEquivalent) {
  for (const std::string scale : {"0.001", "1", "30", "1023"}) {
    // The Round gives whole numbers and halves.
    for (const std::string input : {"Identity(s)", "Mul(r, half)"}) {
      ExpectReplaced("Floor", "floor-by-digits",
                     {13,
                      "float[256] x",
                      {"float k = {" + scale + "}", "float half = {0.5}"},
                      "s = Mul(x, k) r = Round(s) t = " + input + " f = Floor(t) y = Sub(t, f)"},
                     Sameness::kWhereFinite);
    }
  }
}

TEST(ApproximateErf, StaysWithinItsStatedError) {
  const Sketch sketch{13, "float[4096] x", {}, "t = Add(x, x) y = Erf(t)"};
  Rewriting done = RewriteSketch("approximate-erf", sketch);
  EXPECT_THAT(done.applied.value().narrowings(),
              testing::ElementsAre(testing::HasSubstr("0.0003")));
  const Sample sample = DrawSample(done.before, 3, 1);
  const Value output =
      Walker(done.after.model, SharedReference()).Rehearse(sample).outputs.at(0).value();
  for (size_t at = 0; at < output.count(); ++at) {
    ASSERT_NEAR(output.floats()[at], std::erf(2 * sample[0].floats()[at]), 3e-4);
  }
}

TEST(OtherArithmetic, IsEquivalent) {
  for (const char* body :
       {"y = Abs(a)",          "y = Add(c, a)",     "y = Add(a, a)", "y = Clip(a, low, high)",
        "y = Clip(a, , high)", "y = Div(a, b)",     "y = Div(c, a)", "y = Max(a, b)",
        "y = Min(a, b, c)",    "y = Mean(a, b, c)", "y = Mul(b, a)", "y = Mul(a, a)",
        "y = Neg(a)",          "y = Pow(high, a)",  "y = Pow(a, e)", "y = Reciprocal(a)",
        "y = Relu(a)",         "y = Sub(a, b)",     "y = Sub(c, a)", "y = Sum(c, a, b)"}) {
    ForEachDraw(3, [&](Draw& draw) {
      ExpectEquivalent("other-arithmetic",
                       {13,
                        "float[3, 8] a, float[8] b",
                        {draw.Weights("c", {3, 1}), "float low = {-0.5}", "float high = {1.5}",
                         std::format("float e = {{{}}}", draw.Of({-3, 5, 6}))},
                        body},
                       Sameness::kWhereFinite);
    });
  }
  // Whole bases and exponents, so that some are 0 or negative.
  for (const char* body : {"p = Floor(a) q = Floor(b) r = Abs(q) y = Pow(p, r)",
                           "p = Exp(a) y = Pow(p, b)", "y = Mod<fmod = 1>(a, b)"}) {
    const Sketch sketch{13, "float[n, 32] a, float[32] b", {}, body};
    EXPECT_THAT(ExpectEquivalent("other-arithmetic", sketch, Sameness::kWhereFinite),
                testing::Each(testing::Not(testing::AnyOf("Pow", "Mod"))));
  }
  ExpectDeclined("other-arithmetic", {13, "float[2] a, float[2] b", {}, "y = Add(a, b)"},
                 "usual order");
}

TEST(ByRelu, IsEquivalent) {
  ForEachDraw(3, [](Draw& draw) {
    for (const auto& [op, inputs] : {std::pair("Abs", "a"),
                                     {"Clip", "a, low, high"},
                                     {"Clip", "a, low"},
                                     {"Max", "a, b, c"},
                                     {"Min", "c, a"},
                                     {"PRelu", "a, c"},
                                     {"Reciprocal", "a"},
                                     {"Sign", "a"}}) {
      ExpectReplaced(op, "by-relu",
                     {13,
                      "float[n, 8] a, float[8] b",
                      {draw.Weights("c", {8}), "float low = {-0.5}", "float high = {1.5}"},
                      std::format("y = {}({})", op, inputs)},
                     Sameness::kWhereFinite);
    }
  });
}

/// Whole numbers, so that many are equal.
constexpr std::string_view kTies = "p = Floor(a) q = Floor(b) ";

TEST(OtherComparison, IsEquivalent) {
  for (const char* op : {"Greater", "GreaterOrEqual", "Less", "LessOrEqual"}) {
    ExpectReplaced(op, "other-comparison",
                   {16,
                    "float[n, 32] a, float[32] b",
                    {},
                    std::format("{}y = {}(p, q)", kTies, op),
                    "bool[?] y"},
                   Sameness::kWhereFinite);
  }
  ExpectReplaced("IsNaN", "other-comparison", {16, "float[64] x", {}, "y = IsNaN(x)", "bool[?] y"});
  for (const char* body :
       {"y = IsInf(x)", "y = IsInf<detect_positive = 0>(x)", "y = IsInf<detect_negative = 0>(x)"}) {
    ExpectReplaced("IsInf", "other-comparison", {16, "float[64] x", {}, body, "bool[?] y"});
  }
}

TEST(LogicAsFloats, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const std::string first =
        draw.Of({"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"});
    const std::string joiner = draw.Of({"And", "Or", "Xor"});
    const std::string last = draw.Of({"Where(k, a, b)", "Cast<to = 1>(k)"});
    const std::string body = std::format(
        "{}c = {}(p, q) d = Less(a, b) n = Not(d) k = {}(c, n) y = {}", kTies, first, joiner, last);
    const auto ops =
        ExpectEquivalent(draw.Of({"logic-as-floats", "remove-booleans"}),
                         {16, "float[3, 32] a, float[32] b", {}, body}, Sameness::kWhereFinite);
    for (const std::string& gone : {first, joiner, std::string("Where")})
      EXPECT_THAT(ops, testing::Not(testing::Contains(gone)));
  });
  ExpectDeclined("logic-as-floats", {16, "int64[2] a", {}, "y = Equal(a, a)", "bool[?] y"},
                 "does not compare floats");
}

TEST(LogicAsFloats, KeepsAReshapeToAnOpenShape) {
  const Sketch sketch{16,
                      "float[3] a, float[3] b, float[n, m] x, int64[2] to",
                      {},
                      "c = Greater(a, b) r = Reshape(c, to) y = Where(r, x, x)"};
  Rewriting done = RewriteSketch("logic-as-floats", sketch);
  const auto& nodes = done.after.model.proto.graph().node();
  const auto reshape = std::ranges::find(nodes, "Reshape", &onnx::NodeProto::op_type);
  ASSERT_NE(reshape, nodes.end());
  EXPECT_EQ(reshape->input(1), "to");
}

Sketch DrawReduction(Draw& draw, const std::string& op) {
  const std::string x = Fed("x", draw.Ints(4, 2, 5));
  // ReduceLogSum needs a positive sum.
  const std::string prelude = op == "ReduceLogSum" ? "t = Exp(x)" : "t = Neg(x)";
  if (op.starts_with("Global")) return {18, x, {}, std::format("{} y = {}(t)", prelude, op)};
  const auto axes = draw.Of<Sizes>({{1}, {-1}, {2, 3}, {0, 2}, {3, 0, 1}, {0, 1, 2, 3}});
  return {18,
          x,
          {Int64s("axes", axes)},
          std::format("{} y = {}<keepdims = {}>(t, axes)", prelude, op, draw.Int(0, 1))};
}

TEST(Reductions, AreEquivalentForEachOfTheirOperators) {
  for (const char* rewrite :
       {"reduce-to-pool", "reduce-formula", "reduce-to-matmul", "reduce-by-halves"}) {
    for (const std::string& op : OperatorsOf(rewrite)) {
      ForEachDraw(8, [&](Draw& draw) {
        ExpectReplaced(op, rewrite, DrawReduction(draw, op), Sameness::kWhereFinite);
      });
    }
    ExpectDeclined(rewrite, {13, "float[2, 3] x, int64[1] axes", {}, "y = ReduceSum(x, axes)"}, "");
  }
}

TEST(ReduceEachAxis, GivesOneNodeForEachAxis) {
  for (const std::string& op : OperatorsOf("reduce-each-axis")) {
    ForEachDraw(8, [&](Draw& draw) {
      const auto axes = draw.Of<Sizes>({{2, 3}, {0, -2}, {3, 0, 1}, {0, 1, 2, 3}});
      const Sketch sketch{18,
                          Fed("x", draw.Ints(4, 2, 4)),
                          {Int64s("axes", axes)},
                          std::format("y = {}<keepdims = {}>(x, axes)", op, draw.Int(0, 1))};
      const auto ops = ExpectEquivalent("reduce-each-axis", sketch, Sameness::kWhereFinite);
      EXPECT_EQ(std::ranges::count(ops, op), std::ssize(axes));
    });
  }
  ExpectDeclined("reduce-each-axis", {13, "float[1, 3] x", {}, "y = ReduceSum(x)"}, "one axis");
}

TEST(SelectByArithmetic, BreaksTiesAsTheOperatorDoes) {
  ForEachDraw(40, [](Draw& draw) {
    const std::string op = draw.Of({"ArgMax", "ArgMin", "Hardmax"});
    Sketch sketch{draw.Of({12, 13}), Fed("x", draw.Ints(3, 2, 6))};
    std::string attributes = std::format("axis = {}", draw.Int(-3, 2));
    if (op != "Hardmax") {
      attributes += std::format(", keepdims = {}", draw.Int(0, 1));
      attributes += std::format(", select_last_index = {}", draw.Int(0, 1));
      sketch.outputs = "int64[?] y";
    }
    sketch.body = std::format("t = Floor(x) y = {}<{}>(t)", op, attributes);
    ExpectReplaced(op, "select-by-arithmetic", sketch, Sameness::kWhereFinite);
  });
  ExpectDeclined("select-by-arithmetic", {13, "float[3000] x", {}, "y = Hardmax(x)"},
                 "longer than");
}

TEST(TopKByRanks, BreaksTiesAsTheOperatorDoes) {
  ForEachDraw(20, [](Draw& draw) {
    const std::string x = Fed("x", draw.Ints(3, 3, 6));
    const int64_t axis = draw.Int(-3, 2);
    const std::string body = std::format("t = Floor(x) y, i = TopK<axis = {}, largest = {}>(t, k)",
                                         axis, draw.Int(0, 1));
    ExpectReplaced("TopK", "topk-by-ranks",
                   {13, x, {Int64s("k", {draw.Int(1, 3)})}, body, "float[?] y, int64[?] i"},
                   Sameness::kWhereFinite);
  });
  ExpectReplaced(
      "TopK", "topk-by-ranks",
      {13, "int64[3, 1] x", {Int64s("k", {1})}, "y, i = TopK(x, k)", "int64[?] y, int64[?] i"});
  ExpectDeclined("topk-by-ranks", {13, "float[300] x", {Int64s("k", {1})}, "y, i = TopK(x, k)"},
                 "longer than");
}

TEST(LossFormula, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const std::string op = draw.Of({"NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"});
    const std::string body = std::format(R"(w = Exp(v) y = {}<reduction = "{}"{}>(x, t{}))", op,
                                         draw.Of({"none", "sum", "mean"}),
                                         draw.Of({"", ", ignore_index = 1"}), draw.Of({"", ", w"}));
    ExpectReplaced(
        op, "loss-formula",
        {13, "float[2, 4, 3] x, float[4] v", {"int64[2, 3] t = {0, 1, 3, 2, 1, 0}"}, body},
        Sameness::kWhereFinite);
  });
  ExpectDeclined("loss-formula",
                 {13, "float[2, 4] x, int64[2] t", {}, "y = NegativeLogLikelihoodLoss(x, t)"},
                 "not a constant");
}

TEST(NormFormula, IsEquivalent) {
  ForEachDraw(3, [](Draw& draw) {
    for (const auto& [opset, call] : {std::pair(15, "BatchNormalization(x, s, b, m, v)"),
                                      {21, "GroupNormalization<num_groups = 2>(x, s, b)"},
                                      {13, "InstanceNormalization<epsilon = 0.1>(x, s, b)"},
                                      {13, "LRN<size = 3, alpha = 0.5>(x)"},
                                      {17, "LayerNormalization<axis = 2>(x, w, w)"},
                                      {23, "RMSNormalization<axis = -2>(x, w)"},
                                      {13, "LogSoftmax<axis = 1>(x)"},
                                      {11, "Softmax<axis = 2>(x)"},
                                      {13, "Softmax<axis = 0>(x)"},
                                      {13, "LpNormalization<p = 1, axis = 1>(x)"},
                                      {13, "LpNormalization(x)"}}) {
      const std::string text = call;
      ExpectReplaced(OperatorOf(text), "norm-formula",
                     {opset,
                      "float[2, 4, 3, 5] x",
                      {draw.Weights("s", {4}), draw.Weights("b", {4}), draw.Weights("m", {4}),
                       draw.Weights("w", {3, 5}), "float[4] v = {0.5, 1, 2, 3}"},
                      "y = " + text},
                     Sameness::kWhereFinite);
    }
  });
}

}  // namespace
}  // namespace opgrid
