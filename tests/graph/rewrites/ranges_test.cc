#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

/// The largest magnitude of each value that a node of the rewritten model computes, by its name.
std::map<std::string, double> MagnitudesAfter(std::string_view rewrite, const Sketch& sketch) {
  const Rewriting done = RewriteSketch(rewrite, sketch);
  std::map<std::string, double> magnitudes;
  Walker(done.after.model, SharedReference(), [&](const Step& step, Scope& scope) {
    for (const std::string_view name : step.exposed) {
      for (const double each : Numbers(scope.Find(name).value())) {
        double& largest = magnitudes[std::string(name)];
        largest = std::max(largest, std::abs(each));
      }
    }
    return true;
  }).Rehearse(DrawSample(done.before, 3, 0));
  return magnitudes;
}

double LargestAfter(std::string_view rewrite, const Sketch& sketch) {
  return std::ranges::max(MagnitudesAfter(rewrite, sketch) | std::views::values);
}

TEST(ScaleIntoRange, IsEquivalentAndLeavesNothingTooLarge) {
  ForEachDraw(40, [](Draw& draw) {
    // `big` is up to 30,000 or more, and `y` is small again.
    const std::string rest = draw.Of({
        "s = Mul(big,big) m = ReduceMean<axes=[1]>(s) e = Add(m,one) r = Sqrt(e) y = Div(big,r)",
        "n = ReduceL2<axes = [1]>(big) c = Clip(n, one) y = Div(big, c)",
        "p = Pow(big, three) m = ReduceMax<axes = [1]>(p) r = Reciprocal(m) y = Mul(p, r)",
        "a = Relu(big) b = Gemm(a, w, bias) c = Concat<axis = 1>(b, big) y = Mul(c, tiny)",
        "t = Transpose(big) g = MatMul(big, t) s = Mul(g, tiny) u = Mul(s, tiny) y = Tanh(u)",
        "y = LayerNormalization<epsilon = 1000.0>(big, bias)",
    });
    const Sketch sketch{17,
                        "float[5, 4] x",
                        {draw.Weights("w", {4, 4}), draw.Weights("bias", {4}), "float one = {1}",
                         "float three = {3}", "float tiny = {0.00002}",
                         std::format("float gain = {{{}}}", draw.Of({30000, 90000}))},
                        "big = Mul(x, gain) " + rest};
    ExpectEquivalent("scale-into-range", sketch, Sameness::kWhereFinite);
    EXPECT_LT(LargestAfter("scale-into-range", sketch), 65504) << sketch.Text();
  });
}

TEST(ScaleIntoRange, LeavesRoomAboveWhatItLifts) {
  const Sketch sketch{
      13, "float[8] x", {"float tiny = {0.001}"}, "q = Mul(x, tiny) s = Mul(q, q) y = Sqrt(s)"};
  EXPECT_LT(LargestAfter("scale-into-range", sketch), 4);
}

TEST(ScaleIntoRange, DeclinesWhatFitsAndWhatWouldSuitOnlyNoise) {
  ExpectDeclined("scale-into-range", {13, "float[4] x", {}, "s = Mul(x, x) y = Sqrt(s)"},
                 "finds nothing");
  Sketch huge{13,
              "float[4] x",
              {"float gain = {1e9}"},
              "b = Mul(x, gain) s = Mul(b, b) r = Sqrt(s) y = Div(r, gain)"};
  huge.has_real_inputs = false;
  ExpectDeclined("scale-into-range", huge, "give --samples");
}

TEST(ShrinkMask, IsEquivalentWithASmallMask) {
  ForEachDraw(16, [](Draw& draw) {
    const std::string masking = draw.Of({"m = Mul(hidden, lowest) s = Add(x, m)",
                                         "n = Neg(hidden) m = Mul(n, large) s = Add(m, x)",
                                         "c = Cast<to = 9>(hidden) s = Where(c, lowest, x)"});
    const Sketch sketch{13,
                        "float[3, 4] x",
                        {"float[4] hidden = {0, 1, 0, 1}", "float large = {10000}",
                         std::format("float lowest = {{{}}}", draw.Of({"-3.4e38", "-1e9"}))},
                        masking + " y = Softmax(s)"};
    ExpectEquivalent("shrink-mask", sketch, Sameness::kWhereFinite);
    EXPECT_LT(LargestAfter("shrink-mask", sketch), 25);
  });
  ExpectDeclined("shrink-mask", {13, "float[3, 4] x", {}, "y = Softmax(x)"},
                 "no Softmax has a mask");
  ExpectDeclined("shrink-mask",
                 {13,
                  "float[3, 2] x",
                  {"float[2] none = {0, 0}", "float low = {-1e9}"},
                  "m = Mul(none, low) s = Add(x, m) y = Softmax(s)"},
                 "mask nothing");
}

TEST(ShrinkMask, LeavesOtherLargeConstantsAlone) {
  const std::vector<std::string> constants = {"float[2] mask = {0, -1e9}", "float top = {5e4}",
                                              "float low = {-5e4}", "float gain = {900}"};
  const Sketch clipped{13, "float[3, 2] x", constants,
                       "c = Clip(x, low, top) s = Add(c, mask) y = Softmax(s) z = Mul(c, gain)"};
  EXPECT_THAT(RewriteSketch("shrink-mask", clipped).after.model.proto.graph().node(0).input(),
              testing::ElementsAre("x", "low", "top"));
  ExpectDeclined("shrink-mask", {13, "float[3, 2] x", constants, "s = Mul(x, top) y = Softmax(s)"},
                 "is no mask");
}

/// Weights of [4, 4, ...] whose second row or column is multiplied by `gain`.
std::string UnevenWeights(Draw& draw, std::string_view name, const Sizes& shape, bool in_row,
                          double gain) {
  std::vector<double> numbers;
  numbers.reserve(16);
  for (int at = 0; at < 16; ++at) {
    numbers.push_back(static_cast<double>(draw.Int(5, 10)) / 10 *
                      ((in_row ? at / 4 : at % 4) == 1 ? gain : 1));
  }
  return std::format("{} {} = {{{:}}}", Floats(shape), name, Join(numbers));
}

TEST(EqualiseChannels, IsEquivalentAndNarrowsTheWideChannel) {
  ForEachDraw(24, [](Draw& draw) {
    const bool is_map = draw.Flag();
    const Sizes shape = is_map ? Sizes{4, 4, 1, 1} : Sizes{4, 4};
    const std::string layer = is_map ? "Conv" : draw.Of({"MatMul", "Gemm", "Gemm<transB = 1>"});
    const bool makes_rows = is_map || layer.contains("transB");
    const Sketch sketch{13,
                        is_map ? "float[1, 4, 3, 3] x" : "float[6, 4] x",
                        {UnevenWeights(draw, "up", shape, makes_rows, 512),
                         UnevenWeights(draw, "down", shape, !makes_rows, 1.0 / 512),
                         draw.Weights("bias", is_map ? Sizes{4, 1, 1} : Sizes{4})},
                        std::format("a = {0}(x, up) b = Add(a, bias) r = {1}(b) y = {0}(r, down)",
                                    layer, draw.Of({"Relu", "LeakyRelu"}))};
    ExpectEquivalent("equalise-channels", sketch, Sameness::kWhereFinite);
    EXPECT_LT(LargestAfter("equalise-channels", sketch), 20) << sketch.Text();
  });
}

TEST(EqualiseChannels, NarrowsAWideInputOfAConcat) {
  const Sketch sketch{13,
                      "float[6, 2] x",
                      {"float gain = {1000}", "float[4, 1] w = {0.001, 0.001, 1, 1}"},
                      "wide = Mul(x, gain) c = Concat<axis = -1>(wide, x) y = MatMul(c, w)"};
  ExpectEquivalent("equalise-channels", sketch, Sameness::kWhereFinite);
  EXPECT_LT(MagnitudesAfter("equalise-channels", sketch).at("c"), 4);
}

TEST(EqualiseChannels, DeclinesWhereAFactorDoesNotPass) {
  Draw draw(0);
  const std::vector weights = {UnevenWeights(draw, "up", {4, 4}, false, 512),
                               UnevenWeights(draw, "down", {4, 4}, true, 1.0 / 512)};
  for (const char* rest :
       {"r = Softplus(a) y = MatMul(r, down)", "b = MatMul(a, down) y = Add(a, b)"}) {
    ExpectDeclined("equalise-channels",
                   {13, "float[6, 4] x", weights, std::string("a = MatMul(x, up) ") + rest},
                   "no wide channel");
  }
}

}  // namespace
}  // namespace opgrid
