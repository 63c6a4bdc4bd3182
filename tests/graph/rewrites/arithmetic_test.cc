#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

TEST(PowToMul, IsEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const std::string type = draw.Of({"float", "float[1, 1]", "int64"});
    ExpectReplaced("Pow", "pow-to-mul",
                   {13,
                    "float[n, 8] x",
                    {std::format("{} e = {{{}}}", type, draw.Int(1, 4))},
                    "y = Pow(x, e)"},
                   Sameness::kRounded);
  });
}

TEST(PowToMul, Declines) {
  const std::string body = "y = Pow(x, e)";
  for (const char* exponent : {"float e = {0.5}", "float e = {-2}", "float[2] e = {2, 3}"}) {
    ExpectDeclined("pow-to-mul", {13, "float[2] x", {exponent}, body}, "is not one of");
  }
  ExpectDeclined("pow-to-mul", {13, "float[2] x", {"float[1, 1] e = {2}"}, body}, "add axes");
  ExpectDeclined("pow-to-mul", {13, "float[2] x, float e", {}, body}, "not a constant");
}

TEST(GemmToMatMul, IsEquivalent) {
  ForEachDraw(30, [](Draw& draw) {
    const bool turn_a = draw.Flag();
    const bool turn_b = draw.Flag();
    const std::string weights = draw.Weights("b", turn_b ? Sizes{5, 4} : Sizes{4, 5});
    const std::string bias = draw.Weights("c", draw.Of<Sizes>({{5}, {1}, {1, 5}}));
    const char* alpha = draw.Of({"1.0", "-0.5"});
    const char* beta = draw.Of({"1.0", "0.0", "2.0"});
    const char* third = draw.Of({"", ", c"});
    ExpectReplaced(
        "Gemm", "gemm-to-matmul",
        {13,
         turn_a ? "float[4, n] a" : "float[n, 4] a",
         {weights, bias},
         std::format("y = Gemm <transA = {:d}, transB = {:d}, alpha = {}, beta = {}> (a, b{})",
                     turn_a, turn_b, alpha, beta, third)},
        Sameness::kRounded);
  });
}

TEST(GemmToMatMul, Declines) {
  ExpectDeclined("gemm-to-matmul", {13, "int32[2, 2] a", {}, "y = Gemm(a, a)"}, "floats");
  ExpectDeclined("gemm-to-matmul", {13, "float[2, 2] a", {}, "y = Gemm <beta = 0.0> (a, a, a)"},
                 "'C' is not a constant");
}

TEST(SoftmaxOnLastAxis, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const Sizes shape = draw.Ints(draw.Int(3, 4), 1, 3);
    const std::string op = draw.Of({"Softmax", "LogSoftmax", "Hardmax"});
    const int64_t axis = draw.Of({0, 1, -2, -1, 9});
    ExpectEquivalent(
        "softmax-on-last-axis",
        {draw.Of({11, 13}),
         Floats(shape) + " x",
         {},
         std::format("y = {} {} (x)", op, axis == 9 ? "" : std::format("<axis = {}>", axis))},
        Sameness::kWhereFinite);
  });
}

TEST(SoftmaxOnLastAxis, Declines) {
  const std::string body = "y = Softmax <axis = 1> (x)";
  ExpectDeclined("softmax-on-last-axis", {13, "float[2, 3] x", {}, body}, "the last axis");
  ExpectDeclined("softmax-on-last-axis", {11, "float[2, n, 3] x", {}, body}, "not fixed");
}

TEST(StuffKernel, IsEquivalentOnFiniteInputs) {
  ForEachDraw(40, [](Draw& draw) {
    const bool transposed = draw.Flag();
    const int64_t axes = draw.Int(1, 2);
    const int64_t groups = draw.Int(1, 2);
    Sizes dilations = draw.Ints(axes, 1, 3);
    dilations[0] = draw.Int(2, 3);
    const Sizes strides = draw.Ints(axes, 1, 2);
    Sizes kernel = {2, 2 / groups};
    kernel.append_range(draw.Ints(axes, 1, 3));
    Sizes shape = {1, 2};
    shape.append_range(draw.Ints(axes, 7, 8));
    std::string attributes = std::format("group = {}, dilations = {}, strides = {}, pads = {}",
                                         groups, FormatShape(dilations), FormatShape(strides),
                                         FormatShape(draw.Ints(2 * axes, 0, 2)));
    if (transposed && draw.Flag()) {
      attributes += ", output_padding = " + FormatShape(Sizes(axes, std::ranges::min(strides) - 1));
    }
    ExpectEquivalent(
        "stuff-kernel",
        {11,
         Floats(shape) + " x",
         {draw.Weights("w", kernel), draw.Weights("b", {2})},
         std::format("y = Conv{} <{}> (x, w, b)", transposed ? "Transpose" : "", attributes)},
        Sameness::kWhereFinite);
  });
}

TEST(StuffKernel, SaysThatNansSpread) {
  Rewriting done = RewriteSketch("stuff-kernel", {11,
                                                  "float[1, 1, 4] x",
                                                  {"float[1, 1, 2] w = {1, 2}"},
                                                  "y = ConvTranspose <dilations = [3]> (x, w)"});
  EXPECT_THAT(done.applied.value().narrowings(), testing::ElementsAre(testing::HasSubstr("NaN")));
  const onnx::GraphProto& graph = done.after.model.proto.graph();
  EXPECT_THAT(IntsAttribute(graph.node(0), "dilations"), testing::ElementsAre(1));
  EXPECT_THAT(Numbers(done.after.model.Read(graph.initializer(0)).value()),
              testing::ElementsAre(1, 0, 0, 2));
}

TEST(StuffKernel, Declines) {
  const std::string input = "float[1, 1, 4] x";
  const std::string weights = "float[1, 1, 2] w = {1, 2}";
  ExpectDeclined("stuff-kernel", {11, input, {weights}, "y = ConvTranspose(x, w)"}, "not dilated");
  ExpectDeclined("stuff-kernel", {11, input, {}, "y = ConvTranspose <dilations = [2]> (x, x)"},
                 "'W' is not a constant");
  ExpectDeclined(
      "stuff-kernel",
      {11, input, {weights}, "y = ConvTranspose <dilations = [2], output_padding = [1]> (x, w)"},
      "output_padding");
}

TEST(UpsampleToResize, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    Sketch sketch{.opset = draw.Of({7, 9}), .inputs = "float[1, 2, n, 4] x"};
    sketch.outputs = "float[1, 2, ?, ?] y";
    const char* height = draw.Of({"1.0", "2.0", "2.5"});
    const std::string scales = std::format("1.0, 1.0, {}, {}", height, draw.Of({"1.7", "3.0"}));
    sketch.body =
        std::format(R"(r = Relu(x) y = Upsample <mode = "{}")", draw.Of({"nearest", "linear"}));
    if (sketch.opset == 9) sketch.constants = {std::format("float[4] s = {{{}}}", scales)};
    sketch.body += sketch.opset == 9 ? "> (r, s)" : std::format(", scales = [{}]> (r)", scales);
    ExpectReplaced("Upsample", "upsample-to-resize", sketch, Sameness::kRounded);
  });
}

TEST(UpsampleToResize, Declines) {
  ExpectDeclined("upsample-to-resize", {11, "float[2] x, float[1] s", {}, "y = Upsample(x, s)"},
                 "its opset has no Upsample");
  ExpectDeclined("upsample-to-resize", {9, "float[2] x", {}, "y = Relu(x)"}, "no node to rewrite");
}

}  // namespace
}  // namespace opgrid
