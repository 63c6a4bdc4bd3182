// Folding, freezing, pinning and inlining: what may count as known, and what may not.

#include "graph/changes/types.h"
#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

using testing::ElementsAre;

/// Flattens x to [first size, -1], as exporters write it.
Sketch Flattening(std::string_view shape, Draw& draw) {
  return {draw.Of({11, 13}),
          std::format("float{} x", shape),
          {Int64s("first", {0}), Int64s("rest", {-1}), draw.Weights("w", {1})},
          "s = Shape(x) n = Gather(s, first) to = Concat <axis = 0> (n, rest) "
          "r = Reshape(x, to) v = Neg(w) y = Mul(r, v)",
          "float[?, ?] y"};
}

/// Both branches use the same names, and one has an If inside.
Sketch Branching(const std::string& inputs, const std::string& condition) {
  return {16,
          inputs,
          {Int64s("zero", {0}, {}), Int64s("two", {2}, {}), "bool yes = {1}"},
          condition + R"(
            y, z = If(c) <
              then_branch = a () => (float[?] t, float[?] u) <float k = {3}> {
                t = Mul(x, k)
                u = If(yes) <then_branch = b () => (float[?] v) { v = Neg(t) },
                             else_branch = c () => (float[?] v) { v = Abs(t) }>
              },
              else_branch = d () => (float[?] t, float[?] t) { t = Floor(x) }>)",
          "float[?] y, float[?] z"};
}

constexpr auto kIsLong = "s = Shape(x) n = Gather(s, zero) c = Greater(n, two)";

TEST(FoldConstants, IsEquivalent) {
  ForEachDraw(10, [](Draw& draw) {
    const Sketch fixed = Flattening(FormatShape(draw.Ints(draw.Int(1, 4), 1, 3)), draw);
    EXPECT_THAT(ExpectEquivalent("fold-constants", fixed, Sameness::kExact),
                ElementsAre("Reshape", "Mul"));
    EXPECT_THAT(ExpectEquivalent("fold-constants", Flattening("[n, 2, 2]", draw), Sameness::kExact),
                ElementsAre("Shape", "Gather", "Concat", "Reshape", "Mul"));
  });
}

TEST(FoldConstants, Declines) {
  for (const char* body :
       {"r = RandomUniform <shape = [2]> () y = Add(x, r)",
        "r = DequantizeLinear(q, scale) y = Add(x, r)", "r = ConstantOfShape(huge) y = Add(x, r)",
        "y = Neg(scale)", "i = NonZero(x) s = Shape(i) y = Cast <to = 1> (s)"}) {
    ExpectDeclined("fold-constants",
                   {13,
                    "float[2] x",
                    {"int8[2] q = {1, 2}", "float scale = {0.5}", Int64s("huge", {1 << 30, 1})},
                    body},
                   "nothing to change");
  }
}

TEST(FoldConstants, DoesNotTrustRecordedShapes) {
  ExpectDeclined("fold-constants",
                 {13, "float[n] x", {"float[3] r"}, "r = Relu(x) s = Shape(r) y = Reshape(x, s)"},
                 "nothing to change");
}

TEST(FoldConstants, LeavesTheShapeOfWhatALoopCarries) {
  const Sketch sketch{13, "float[1] x", {Int64s("trips", {3}, {}), "bool go = {1}"}, R"(
    y = Loop(trips, go, x) <body = b (int64 i, bool on, float[1] t) => (bool more, float[?] u) {
      more = Identity(on)
      s = Shape(t)
      f = Cast <to = 1> (s)
      u = Concat <axis = 0> (t, f)
    }>)"};
  ExpectDeclined("fold-constants", sketch, "nothing to change");
}

TEST(ToOpset13, KeepsWhatAnOldHardmaxMeans) {
  for (const char* body :
       {"y = Hardmax(x)", "y = Hardmax<axis = 0>(x)", "y = Hardmax<axis = 2>(x)"}) {
    ExpectEquivalent("to-opset-13", {11, "float[n, 3, m] x", {}, body, "float[n, 3, m] y"},
                     Sameness::kWhereFinite);
  }
}

TEST(FoldConstants, KnowsTheIndicesAlongAnAxisOfOneElement) {
  const auto sketch = [](int64_t axis) -> Sketch {
    return {13,
            "float[1, 3] x",
            {Int64s("k", {1})},
            std::format("v, i = TopK<axis = {}>(x, k) f = Cast<to = 1>(i) y = Add(v, f)", axis)};
  };
  ExpectReplaced("Cast", "fold-constants", sketch(0), Sameness::kWhereFinite);
  ExpectDeclined("fold-constants", sketch(1), "nothing to change");
}

TEST(FoldConstants, KeepsOldModelsValidAndSaysWhenADefaultIsLost) {
  Sketch sketch{8, "float[2] x, float[2] w = {1, 2}", {}, "v = Neg(w) y = Add(x, v)"};
  EXPECT_THAT(RewriteSketch("fold-constants", sketch).applied.value().narrowings(),
              ElementsAre("1 initializer can no longer be overridden as input"));
  sketch.ir_version = 3;
  EXPECT_THAT(ExpectEquivalent("fold-constants", sketch, Sameness::kExact), ElementsAre("Add"));
}

TEST(FreezeShapes, IsEquivalentAtTheTestedShape) {
  ForEachDraw(10, [](Draw& draw) {
    const Sketch sketch = Flattening(draw.Of({"[n]", "[n, 2, m]", "[?, ?]", "[2, n]"}), draw);
    EXPECT_THAT(ExpectEquivalent("freeze-shapes", sketch, Sameness::kAtTestedShape),
                ElementsAre("Reshape", "Mul"));
  });
  ExpectReplaced("If", "freeze-shapes", Branching("float[n] x", kIsLong), Sameness::kAtTestedShape);
}

TEST(FreezeShapes, SaysWhatItNarrows) {
  Draw draw(0);
  const Rewriting done = RewriteSketch("freeze-shapes", Flattening("[n, 2, 2]", draw));
  EXPECT_THAT(done.applied.value().narrowings(),
              ElementsAre("'x' now takes only the shape [3, 2, 2]; it was float32 [n, 2, 2]"));
  EXPECT_EQ(DescribeTypeProto(done.after.model.proto.graph().output(0).type()), "float32 [3, 4]");
  ExpectDeclined("freeze-shapes", Flattening("[3, 2]", draw), "fixed already");
}

TEST(WidenScalars, IsEquivalent) {
  ForEachDraw(8, [](Draw& draw) {
    const Sketch sketch{draw.Of({11, 18}),
                        Fed("x", draw.Ints(2, 2, 4)) + ", float k, int64 at",
                        {},
                        "t = Mul(x, k) y = Gather(t, at)"};
    EXPECT_THAT(ExpectEquivalent("widen-scalars", sketch, Sameness::kExact),
                testing::UnorderedElementsAre("Mul", "Reshape", "Gather"));
    const Rewriting done = RewriteSketch("widen-scalars", sketch);
    EXPECT_EQ(DescribeTypeProto(done.after.model.proto.graph().input(2).type()), "int64 [1]");
  });
  ExpectDeclined("widen-scalars", {13, "float[1] x", {}, "y = Neg(x)"}, "no scalar input");
}

TEST(InlineIf, IsEquivalent) {
  ForEachDraw(8, [](Draw& draw) {
    ExpectReplaced("If", "inline-if", Branching(Floats({draw.Int(1, 4)}) + " x", kIsLong));
  });
}

TEST(InlineIf, DeclinesWhatDataOrAnOpenSizeDecides) {
  const std::string branches = R"( y = If(c) <then_branch = a () => (float[?] t) { t = Neg(x) },
                                              else_branch = b () => (float[?] t) { t = Abs(x) }>)";
  const std::vector constants = {Int64s("zero", {0}, {}), Int64s("two", {2}, {})};
  ExpectDeclined("inline-if", {16, "float[n] x", constants, kIsLong + branches}, "fixed shapes");
  ExpectDeclined("inline-if",
                 {16, "float[2] x, int64 rate", constants, "c = Equal(rate, two)" + branches},
                 "the data in 'rate' decides it");
}

TEST(IfToWhere, IsEquivalentWhereBothBranchesCanRun) {
  const auto sketch = [](double bound, std::string_view otherwise) -> Sketch {
    return {16,
            "float[2, 3] x, int64[2] at",
            {std::format("float bound = {{{}}}", bound)},
            std::format(R"(m = ReduceMean<keepdims = 0>(x) c = Less(m, bound)
                           y = If(c) <then_branch = a () => (float[?] t) {{ t = Neg(x) }},
                                      else_branch = b () => (float[?] t) {{ t = {} }}>)",
                        otherwise)};
  };
  ForEachDraw(8, [&](Draw& draw) {
    ExpectReplaced("If", "if-to-where", sketch(draw.Of({-9.0, 0.0, 9.0}), "Log(x)"));
  });
  ExpectDeclined("if-to-where", sketch(0, "Gather(x, at)"), "its Gather may run only");
  ExpectDeclined("if-to-where", sketch(0, "Transpose(x)"), "the same fixed shape");
}

TEST(PinInputs, IsEquivalentForThePinnedValue) {
  ForEachDraw(6, [](Draw& draw) {
    Sketch sketch = Branching("float[n] x, int64 rate",
                              std::format("c = Less(rate, {})", draw.Of({"zero", "two"})));
    ExpectDeclined("pin-inputs", sketch, "no input is pinned");
    sketch.pinned = {"rate"};
    ExpectReplaced("If", "pin-inputs", sketch);
    EXPECT_THAT(RewriteSketch("pin-inputs", sketch).applied.value().narrowings(),
                ElementsAre("'rate' must be 1; any other value gives wrong outputs"));
  });
}

TEST(Rewrites, ReachIntoSubgraphs) {
  ExpectReplaced("Split", "split-to-slices", {16, "float[4] x, bool c", {}, R"(
    y = If(c) <then_branch = a () => (float[?] t) { s, t = Split(x) },
               else_branch = b () => (float[?] t) { t, s = Split(x) }>)"});
}

}  // namespace
}  // namespace opgrid
