#include "tests/graph/rewrites/windows.h"

namespace opgrid {
namespace {

using testing::Contains;

TEST(SliceInRows, IsEquivalent) {
  const auto sketch = [](const Sizes& shape, int64_t start, int64_t end) -> Sketch {
    return {13,
            Fed("x", shape),
            {Int64s("start", {start}), Int64s("end", {end}), Int64s("axis", {1})},
            "y = Slice(x, start, end, axis)"};
  };
  ForEachDraw(12, [&](Draw& draw) {
    const int64_t start = draw.Of({0, 3, 1024, 2000});
    EXPECT_THAT(ExpectEquivalent("slice-in-rows",
                                 sketch({draw.Int(1, 2), 5000, draw.Int(1, 2)}, start,
                                        start + draw.Of({5, 2048, 2999})),
                                 Sameness::kExact),
                testing::Contains("Pad"));
  });
  ExpectDeclined("slice-in-rows", sketch({1, 4096}, 1, 9), "long axis");
}

TEST(SamplesToChannels, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const int64_t groups = draw.Int(1, 2);
    const int64_t kernel = draw.Int(15, 40);
    const bool is_flat = draw.Flag();
    const auto along = [&](Sizes front, int64_t size) {
      front.push_back(size);
      if (!is_flat) front.push_back(1);
      return front;
    };
    const Sketch sketch{
        13,
        Fed("x", along({draw.Int(1, 2), 2}, draw.Of({90, 101, 9001}))),
        {draw.Weights("w", along({4, 2 / groups}, kernel)), draw.Weights("b", {4})},
        std::format("y = Conv<group = {}, strides = [{}], dilations = [{}], pads = [{}{}]>(x, w{})",
                    groups, Join(along({}, draw.Of({1, 2, 16}))), Join(along({}, draw.Int(1, 2))),
                    draw.Int(0, 9), is_flat ? ", 3" : ", 0, 3, 0", draw.Of({"", ", b"}))};
    ExpectEquivalent("samples-to-channels", sketch, Sameness::kWhereFinite);
    const Rewriting done = RewriteSketch("samples-to-channels", sketch);
    const auto conv =
        std::ranges::find(done.after.model.proto.graph().node(), "Conv", &onnx::NodeProto::op_type);
    EXPECT_EQ(IntsAttribute(*conv, "strides"), (Sizes{1, 1}));
    EXPECT_LE(IntsAttribute(*conv, "kernel_shape").at(1), 15);
  });
  Draw draw(0);
  ExpectEquivalent("samples-to-channels",
                   {13,
                    "float[1, 2, 1, 1] x",
                    {draw.Weights("w", {2, 2, 1, 40})},
                    "y = Conv<pads = [0, 30, 0, 30], strides = [1, 2]>(x, w)"},
                   Sameness::kWhereFinite);
  ExpectDeclined("samples-to-channels", DrawConvolution(draw, "Conv", {}, 1), "exactly one axis");
}

TEST(PoolByTaps, IsEquivalent) {
  ForEachDraw(60, [](Draw& draw) {
    const std::string op = draw.Of({"MaxPool", "AveragePool"});
    ExpectReplaced(op, "pool-by-taps", DrawPool(draw, op, {.axes = draw.Int(1, 3)}),
                   Sameness::kWhereFinite);
  });
  ExpectDeclined("pool-by-taps",
                 {13,
                  "float[1, 1, 4] x",
                  {},
                  "y, i = MaxPool<kernel_shape = [2]>(x)",
                  "float[?] y, int64[?] i"},
                 "indices");
}

TEST(IndicesByTaps, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    Sketch sketch = DrawPool(draw, "MaxPool", {.axes = draw.Int(1, 3)});
    // The Floor makes ties, which the first element wins.
    sketch.body = std::format("f = Floor(x) y, i = MaxPool<storage_order = {}, {}", draw.Int(0, 1),
                              sketch.body.substr(std::string_view("y = MaxPool<").size()));
    sketch.body.replace(sketch.body.rfind("(x)"), 3, "(f)");
    sketch.outputs = "float[?] y, int64[?] i";
    EXPECT_THAT(ExpectEquivalent("indices-by-taps", sketch, Sameness::kWhereFinite),
                Contains("Cast"));
  });
  ExpectEquivalent("indices-by-taps",
                   {19,
                    "float[1, 1, 4] x",
                    {},
                    "y, i = MaxPool<kernel_shape = [1], strides = [2], ceil_mode = 1>(x)",
                    "float[?] y, int64[?] i"},
                   Sameness::kWhereFinite);
  ExpectDeclined("indices-by-taps",
                 {13, "float[1, 1, 4] x", {}, "y = MaxPool<kernel_shape = [2]>(x)"}, "no indices");
}

TEST(PoolToConv, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const std::string op = draw.Of({"LpPool", "AveragePool"});
    ExpectReplaced(op, "pool-to-conv", DrawPool(draw, op, {.axes = draw.Int(1, 2)}),
                   Sameness::kWhereFinite);
  });
}

TEST(PadBeforehand, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const std::string op = draw.Of({"MaxPool", "AveragePool", "Conv"});
    const WindowChoices choices{
        .axes = draw.Int(1, 2), .dilates = op != "MaxPool", .must_pad = true};
    const Sketch sketch =
        op == "Conv" ? DrawConvolution(draw, op, choices, 1) : DrawPool(draw, op, choices);
    EXPECT_THAT(ExpectEquivalent("pad-beforehand", sketch, Sameness::kWhereFinite),
                Contains("Pad"));
  });
  ExpectDeclined("pad-beforehand",
                 {13, "float[1, 1, 4] x", {}, "y = MaxPool<kernel_shape = [2]>(x)"}, "no padding");
}

TEST(CutIntoPieces, LetsWindowsOverlap) {
  ForEachDraw(18, [](Draw& draw) {
    const std::string op = draw.Of({"Conv", "MaxPool", "AveragePool"});
    std::string settings =
        std::format("kernel_shape = [1, 5], strides = [1, {}], pads = [0, {}, 0, {}]",
                    draw.Int(1, 7), draw.Int(0, 4), draw.Int(0, 4));
    if (op == "Conv") settings += std::format(", dilations = [1, {}]", draw.Int(1, 3));
    if (op == "AveragePool") settings += std::format(", count_include_pad = {}", draw.Int(0, 1));
    const Sketch sketch{13,
                        Fed("x", {1, 1, 2, draw.Int(4097, 13000)}),
                        {draw.Weights("w", {2, 1, 1, 5})},
                        std::format("y = {}<{}>(x{})", op, settings, op == "Conv" ? ", w" : "")};
    EXPECT_THAT(ExpectEquivalent("cut-into-pieces", sketch, Sameness::kRounded),
                Contains("Concat"));
  });
}

TEST(PoolToGlobal, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const std::string op = draw.Of({"MaxPool", "AveragePool"});
    const int64_t side = draw.Int(3, 7);
    const std::string body =
        std::format("y = {0}<kernel_shape = [{1}, {1}], strides = [{1}, {1}], ceil_mode = 1>(x)",
                    op, side + draw.Int(0, 2));
    ExpectReplaced(op, "pool-to-global", {13, Fed("x", {1, 3, side, side}), {}, body},
                   Sameness::kWhereFinite);
  });
  ExpectDeclined("pool-to-global",
                 {13, "float[1, 1, 4] x", {}, "y = MaxPool<kernel_shape = [3]>(x)"}, "whole map");
}

TEST(PoolInStages, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    const int64_t pad = draw.Int(0, 4);
    const auto body = draw.Of<std::string>(
        {"y = GlobalAveragePool(x)", "y = GlobalMaxPool(x)",
         "y = AveragePool<kernel_shape = [12, 9], strides = [12, 9]>(x)",
         std::format("y = MaxPool<kernel_shape = [9, 5], pads = [{}, 2, 4, 1]>(x)", pad)});
    EXPECT_GT(ExpectEquivalent("pool-in-stages", {13, "float[1, 2, 24, 18] x", {}, body},
                               Sameness::kWhereFinite)
                  .size(),
              1);
  });
  ExpectDeclined("pool-in-stages",
                 {13, "float[1, 1, 20] x", {}, "y = AveragePool<kernel_shape = [9]>(x)"},
                 "overlap");
}

TEST(ConvToMatMul, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const WindowChoices choices{.axes = draw.Int(1, 3)};
    ExpectReplaced("Conv", "conv-to-matmul", DrawConvolution(draw, "Conv", choices, draw.Int(1, 2)),
                   Sameness::kWhereFinite);
  });
}

TEST(Conv3dToConv2d, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    EXPECT_THAT(ExpectEquivalent("conv3d-to-conv2d", DrawConvolution(draw, "Conv", {.axes = 3}, 1),
                                 Sameness::kWhereFinite),
                Contains("Concat"));
    ExpectDeclined("conv3d-to-conv2d", DrawConvolution(draw, "Conv", {.axes = 3}, 2), "groups");
  });
}

TEST(DeconvToConv, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const WindowChoices choices{.axes = draw.Int(1, 2)};
    ExpectReplaced("ConvTranspose", "deconv-to-conv",
                   DrawConvolution(draw, "ConvTranspose", choices, draw.Int(1, 2)),
                   Sameness::kWhereFinite);
  });
}

TEST(DeconvToBlocks, IsEquivalent) {
  ForEachDraw(30, [](Draw& draw) {
    const int64_t stride = draw.Int(2, 3);
    const Sizes kernel = draw.Ints(2, 2, 5);
    const Sizes pads = draw.Ints(4, 0, 1);
    const std::string body = std::format(
        "y = ConvTranspose<strides = [{0}, {0}], pads = [{1}], output_padding = [{2}]>(x, w, b)",
        stride, Join(pads), Join(draw.Ints(2, 0, 1)));
    ExpectReplaced("ConvTranspose", "deconv-to-blocks",
                   {13,
                    "float[1, 2, 4, 5] x",
                    {draw.Weights("w", {2, 3, kernel[0], kernel[1]}), draw.Weights("b", {3})},
                    body},
                   Sameness::kWhereFinite);
  });
  ExpectDeclined(
      "deconv-to-blocks",
      {13, "float[1, 1, 2, 2] x", {"float[1, 1, 1, 1] w = {2}"}, "y = ConvTranspose(x, w)"},
      "two equal strides");
}

}  // namespace
}  // namespace opgrid
