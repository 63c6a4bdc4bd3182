#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

using testing::ElementsAre;

Sketch WithNumbers(int64_t opset, const std::string& body) {
  return {opset,
          "float[2, 16] x",
          {"float half = {0.5}", "float one = {1}", "float root = {1.41421356}",
           "float inverse = {0.70710678}", "float zero = {0}", "float two = {2}",
           "float three = {3}", "float six = {6}", "float tiny = {0.00001}"},
          body};
}

TEST(FuseGelu, FindsItInAnyOrder) {
  ForEachDraw(12, [](Draw& draw) {
    const std::string scaled = draw.Of({"Div(x, root)", "Mul(inverse, x)"});
    const std::string product =
        draw.Of({"h = Mul(x, half) y = Mul(h, g)", "h = Mul(g, x) y = Mul(half, h)",
                 "h = Div(g, two) y = Mul(x, h)"});
    const std::string body = std::format("s = {} e = Erf(s) g = Add(one, e) {}", scaled, product);
    EXPECT_THAT(ExpectEquivalent("fuse-gelu", WithNumbers(20, body), Sameness::kWhereFinite),
                ElementsAre("Gelu"));
    EXPECT_THAT(ExpectEquivalent("fuse-gelu", WithNumbers(13, body), Sameness::kWhereFinite),
                ElementsAre("Div", "Erf", "Add", "Mul", "Mul"));
  });
  ExpectDeclined("fuse-gelu",
                 WithNumbers(20, "e = Erf(x) g = Add(one, e) h = Mul(x, half) y = Mul(h, g)"),
                 "nothing to change");
}

TEST(DropIdleInputs, TakesAwayWhatComputesThem) {
  const auto ops = [](const std::string& body) {
    Sketch sketch = WithNumbers(18, body);
    sketch.constants.insert(sketch.constants.end(),
                            {"int64[2] lengths = {16, 0}", "int64 n = {3}"});
    return ExpectEquivalent("drop-idle-inputs", sketch, Sameness::kExact);
  };
  EXPECT_THAT(ops("c = CastLike(n, x) y = Mul(x, c)"), ElementsAre("Mul"));
  EXPECT_THAT(ops("r = Relu(x) c = CastLike(r, x) y = Neg(c)"), ElementsAre("Relu", "Neg"));
  EXPECT_THAT(ops("a, b = Split<axis = 1>(x, lengths) e = Exp(b) y = Concat<axis = 1>(x, e, x)"),
              ElementsAre("Concat"));
  EXPECT_THAT(ops("a, b = Split<axis = 1>(x, lengths) y = Exp(a)"), ElementsAre("Slice", "Exp"));
  ExpectDeclined("drop-idle-inputs", WithNumbers(18, "y = Concat<axis = 1>(x, x)"),
                 "nothing to change");
}

TEST(WidenIndices, IsEquivalent) {
  ForEachDraw(4, [](Draw& draw) {
    const Sketch sketch{
        13,
        "float[3, 3] x",
        {draw.Weights("table", {3, 3})},
        std::format("i = Cast<to = 6>(x) y = {}(table, i)", draw.Of({"Gather", "GatherElements"}))};
    ExpectEquivalent("widen-indices", sketch, Sameness::kWhereFinite);
    const Rewriting done = RewriteSketch("widen-indices", sketch);
    EXPECT_EQ(IntAttribute(done.after.model.proto.graph().node(0), "to"), kInt64);
  });
  ExpectDeclined("widen-indices", {13, "float[3] x, int32[1] i", {}, "y = Gather(x, i)"},
                 "nothing to change");
  ExpectDeclined("widen-indices",
                 {13, "float[3] x, uint32[1] u", {}, "i = Cast<to = 6>(u) y = Gather(x, i)"},
                 "nothing to change");
}

TEST(FuseHardSwish, IsEquivalent) {
  for (const char* body : {"a = Add(x, three) c = Clip(a, zero, six) m = Mul(c, x) y = Div(m, six)",
                           "g = HardSigmoid<alpha = 0.16666667>(x) y = Mul(x, g)"}) {
    EXPECT_THAT(ExpectEquivalent("fuse-hard-swish", WithNumbers(14, body), Sameness::kWhereFinite),
                ElementsAre("HardSwish"));
  }
  ExpectDeclined("fuse-hard-swish", WithNumbers(14, "g = HardSigmoid(x) y = Mul(x, g)"),
                 "nothing to change");
}

TEST(FuseLayerNorm, IsEquivalent) {
  const auto sketch = [](int64_t axis, std::string_view square) {
    return WithNumbers(
        17,
        std::format(
            "m = ReduceMean<axes = [{0}]>(x) d = Sub(x, m) s = {1} v = ReduceMean<axes = [{0}]>(s) "
            "e = Add(v, tiny) r = Sqrt(e) y = Div(d, r)",
            axis, square));
  };
  ForEachDraw(6, [&](Draw& draw) {
    const int64_t axis = draw.EitherEnd(1, 2);
    EXPECT_THAT(
        ExpectEquivalent("fuse-layer-norm", sketch(axis, draw.Of({"Pow(d, two)", "Mul(d, d)"})),
                         Sameness::kWhereFinite),
        ElementsAre("LayerNormalization"));
  });
  ExpectDeclined("fuse-layer-norm", sketch(0, "Mul(d, d)"), "nothing to change");
}

TEST(RemoveSequences, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    const std::string maker =
        draw.Of({"SplitToSequence<axis = 1, keepdims = 0>(x)", "SplitToSequence<axis = -1>(x, two)",
                 "SequenceConstruct(x, x)"});
    const std::string reader = draw.Of({"SequenceAt(s, at)", "ConcatFromSequence<axis = 0>(s)",
                                        "ConcatFromSequence<axis = -1, new_axis = 1>(s)"});
    const Sketch sketch{13,
                        "float[3, 4] x",
                        {Int64s("two", {2}, {}), Int64s("at", {draw.Int(-2, 1)}, {})},
                        std::format("s = {} y = {}", maker, reader)};
    EXPECT_THAT(ExpectEquivalent("remove-sequences", sketch, Sameness::kExact),
                testing::Each(testing::Not(testing::HasSubstr("Sequence"))));
  });
}

TEST(ConvsAtEnds, IsEquivalent) {
  ForEachDraw(10, [](Draw& draw) {
    const Sketch sketch{
        13, Fed("x", draw.Ints(draw.Int(1, 5), 1, 3)), {}, "t = Neg(x) u = Abs(t) y = Exp(u)"};
    EXPECT_THAT(ExpectEquivalent("convs-at-ends", sketch, Sameness::kRounded),
                testing::Contains("Conv").Times(2));
  });
}

TEST(ConvsAtEnds, DoesNotCountOnTheModelsOwnConv) {
  const Sketch sketch{13, "float[1, 2, 5, 5] x, float[3, 2, 3, 3] w", {}, "y = Conv(x, w)"};
  EXPECT_THAT(ExpectEquivalent("convs-at-ends", sketch, Sameness::kRounded),
              testing::Contains("Conv").Times(4));
}

TEST(Tidy, DropsWhatNoOutputNeeds) {
  EXPECT_THAT(
      ExpectEquivalent("tidy", {13, "float[2] x", {}, "u = Exp(x) y = Neg(x)"}, Sameness::kExact),
      ElementsAre("Neg"));
}

}  // namespace
}  // namespace opgrid
