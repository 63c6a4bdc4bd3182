#include <absl/strings/str_replace.h>

#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

constexpr Sameness kFinite = Sameness::kWhereFinite;

TEST(RegionsToMatMul, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const int64_t batch = draw.Int(1, 2);
    // Some boxes reach beyond the map.
    const std::string body = std::format(
        "a = Mul(corners, k) b = Abs(a) c = Add(a, b) boxes = Concat<axis = 1>(a, c) "
        "y = RoiAlign<output_height = {}, output_width = {}, sampling_ratio = {}, spatial_scale = "
        "0.7, coordinate_transformation_mode = \"{}\">(x, boxes, images)",
        draw.Int(1, 3), draw.Int(1, 3), draw.Int(1, 3),
        draw.Of({"half_pixel", "output_half_pixel"}));
    ExpectReplaced("RoiAlign", "regions-to-matmul",
                   {16,
                    Fed("x", {batch, 2, 4, 5}) + ", float[6, 2] corners",
                    {"float k = {2.3}", Int64s("images", draw.Ints(6, 0, batch - 1))},
                    body},
                   kFinite);
  });
  ExpectDeclined("regions-to-matmul",
                 {16,
                  "float[1, 1, 4, 4] x, float[1, 4] boxes",
                  {Int64s("images", {0})},
                  "y = RoiAlign(x, boxes, images)"},
                 "number of samples");
}

TEST(DeformedToGrid, IsEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const int64_t batch = draw.Int(1, 2);
    const int64_t groups = draw.Int(1, 2);
    const int64_t offset_groups = draw.Int(1, 2);
    const int64_t stride = draw.Int(1, 2);
    const int64_t dilation = draw.Int(1, 2);
    const int64_t height = (6 - dilation - 1) / stride + 1;
    ExpectReplaced(
        "DeformConv", "deformed-to-grid",
        {19,
         Join(std::vector{Fed("x", {batch, 4, 5, 4}),
                          Fed("offsets", {batch, offset_groups * 12, height, 3}),
                          Fed("mask", {batch, offset_groups * 6, height, 3})}),
         {draw.Weights("w", {2, 4 / groups, 2, 3}), draw.Weights("b", {2})},
         std::format("y = DeformConv<group = {}, offset_group = {}, strides = [{}, 1], dilations = "
                     "[{}, 1], pads = [1, 0, 0, 1]>(x, w, offsets{})",
                     groups, offset_groups, stride, dilation, draw.Of({"", ", b", ", b, mask"}))},
        kFinite);
  });
}

TEST(LookUpByMarks, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    // The indices run from -3 to 2.
    const std::string indices = "a = Mul(fed, k) b = Floor(a) i = Cast<to = 7>(b) ";
    const std::string call =
        draw.Of({"Gather<axis = AXIS>(x, i)", "GatherElements<axis = AXIS>(x, i)",
                 "OneHot<axis = AXIS>(i, depth, values)"});
    const std::string axis = std::to_string(draw.EitherEnd(draw.Int(0, 1), 2));
    ExpectReplaced(OperatorOf(call), "look-up-by-marks",
                   {13,
                    "float[3, 3] x, float[3, 3] fed",
                    {"float k = {1.4}", "int64 depth = {2}", draw.Weights("values", {2})},
                    indices + "y = " + absl::StrReplaceAll(call, {{"AXIS", axis}})},
                   kFinite);
  });
  ExpectDeclined("look-up-by-marks", {13, "float[3000] x, int64[2] i", {}, "y = Gather(x, i)"},
                 "longer than 2048");
}

TEST(CastByTable, IsEquivalent) {
  ForEachDraw(8, [](Draw& draw) {
    const std::string nodes =
        std::format("a = Tanh(x) b = Mul(a, k) i = Cast<to = {}>(b) y = Cast<to = {}>(i)",
                    draw.Of({"6", "7"}), draw.Of({"2", "3"}));
    EXPECT_THAT(ExpectEquivalent("cast-by-table", {13, "float[9, 7] x", {"float k = {255}"}, nodes},
                                 kFinite),
                testing::Contains("Gather"));
  });
  ExpectDeclined("cast-by-table", {13, "float[3] x", {}, "y = Cast<to = 2>(x)"}, "into bytes");
}

TEST(ScatterInRounds, IsEquivalent) {
  ForEachDraw(32, [](Draw& draw) {
    const std::string reduction = draw.Of({"add", "mul", "max", "min"});
    const int64_t depth = draw.Int(1, 2);
    ExpectReplaced("ScatterND", "scatter-in-rounds",
                   {18,
                    "float[3, 3, 2] x, " + Fed("u", depth == 1 ? Sizes{5, 3, 2} : Sizes{5, 2}),
                    {Int64s("i", draw.Ints(5 * depth, -3, 2), {5, depth})},
                    std::format("y = ScatterND<reduction = \"{}\">(x, i, u)", reduction)},
                   kFinite);
    ExpectReplaced("ScatterElements", "scatter-in-rounds",
                   {18,
                    "float[3, 4] x, float[2, 3] u",
                    {Int64s("i", draw.Ints(6, -3, 2), {2, 3})},
                    std::format("y = ScatterElements<reduction = \"{}\", axis = {}>(x, i, u)",
                                reduction, draw.Int(-2, 1))},
                   kFinite);
  });
}

TEST(FourierToMatMul, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const int64_t parts = draw.Int(1, 2);
    const bool is_inverse = draw.Flag();
    const int64_t is_halved = parts == 1 && draw.Flag() ? 1 : 0;
    const std::string length = std::format("int64 n = {{{}}}", draw.Int(3, 8));
    ExpectReplaced(
        "DFT", "fourier-to-matmul",
        {17,
         Fed("x", {2, 5, 6, parts}),
         {length},
         std::format("y = DFT<axis = {}, inverse = {:d}, onesided = {}>(x{})", draw.Int(1, 2),
                     is_inverse, is_inverse ? 0 : is_halved, draw.Of({"", ", n"}))},
        kFinite);
    ExpectReplaced(
        "STFT", "fourier-to-matmul",
        {17,
         Fed("x", {2, 20, 1}),
         {length, std::format("int64 step = {{{}}}", draw.Int(1, 5)), draw.Weights("window", {6})},
         std::format("y = STFT<onesided = {}>(x, step, {})", is_halved,
                     draw.Of({"window", ", n"}))},
        kFinite);
  });
}

TEST(FourierToMatMul, GivesARealSignalBack) {
  ForEachDraw(6, [](Draw& draw) {
    const int64_t length = draw.Int(4, 9);
    Sketch sketch{17,
                  Fed("x", {2, length, 1}),
                  {std::format("int64 n = {{{}}}", length)},
                  "f = DFT<onesided = 1>(x) y = DFT<onesided = 1, inverse = 1>(f, n)"};
    sketch.paraphrase = "y = Identity(x)";
    ExpectReplaced("DFT", "fourier-to-matmul", sketch, kFinite);
  });
}

TEST(BySoftmax, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    ExpectReplaced("LogSoftmax", "by-softmax",
                   {draw.Of({11, 13}),
                    "float[2, 7, 3] x",
                    {std::format("float k = {{{}}}", draw.Of({1, 100})),
                     std::format("float mask = {{{}}}", draw.Of({0, -1000000000}))},
                    std::format("s = Mul(x, k) t = Add(s, mask) y = LogSoftmax<axis = {}>(t)",
                                draw.Int(-2, 2))},
                   kFinite);
  });
  ExpectDeclined("by-softmax", {13, "float[1, 3000] x", {}, "y = LogSoftmax(x)"}, "classes");
}

TEST(BySoftplus, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const std::string op = draw.Of({"LogSoftmax", "ReduceLogSumExp"});
    const int64_t rank = draw.Int(2, 5);
    const int64_t axis = draw.EitherEnd(draw.Int(1, rank - 1), rank);
    const std::string attributes =
        op == "LogSoftmax" ? std::format("axis = {}", axis)
                           : std::format("axes = [0, {}], keepdims = {}", axis, draw.Int(0, 1));
    ExpectReplaced(op, "by-softplus",
                   {draw.Of({11, 13}),
                    Fed("x", draw.Ints(rank, 1, 5)),
                    {std::format("float k = {{{}}}", draw.Of({1, 100}))},
                    std::format("t = Mul(x, k) y = {}<{}>(t)", op, attributes)},
                   kFinite);
  });
  ExpectDeclined("by-softplus", {13, "float[2, n] x", {}, "y = LogSoftmax(x)"}, "");
}

TEST(Cofactors, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const int64_t order = draw.Int(1, 4);
    ExpectReplaced("Det", "cofactors",
                   {13, Fed("x", {draw.Int(1, 3), 4, order, order}), {}, "y = Det(x)"}, kFinite);
  });
  ExpectDeclined("cofactors", {13, "float[1, 5, 5] x", {}, "y = Det(x)"}, "over 4 rows");
}

}  // namespace
}  // namespace opgrid
