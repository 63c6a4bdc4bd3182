#include "tests/graph/rewrites/windows.h"

namespace opgrid {
namespace {

using testing::Contains;
using testing::ElementsAre;

std::vector<std::string> AttributeNames(const onnx::NodeProto& node) {
  return {std::from_range, node.attribute() | std::views::transform(&onnx::AttributeProto::name)};
}

TEST(PositiveAxes, IsEquivalent) {
  ForEachDraw(30, [](Draw& draw) {
    const std::string op = draw.Of({"Softmax", "Flatten", "LpNormalization", "Concat"});
    const std::string x = Fed("x", draw.Ints(3, 2, 4));
    const int64_t axis = draw.Int(0, 2);
    const std::string body =
        std::format("y = {}<axis = {}>({})", op, axis - 3, op == "Concat" ? "x, x" : "x");
    EXPECT_EQ(ExpectRespelled(op, "positive-axes", {13, x, {}, body}).attribute(0).i(), axis);
  });
}

TEST(PositiveAxes, TakesSettingsThatAreInputs) {
  ForEachDraw(20, [](Draw& draw) {
    const char* body = draw.Of({"y = ReduceSum(x, a)", "y = Unsqueeze(x, a)", "y = Gather(x, a)",
                                "y = Slice(x, a, far, a)"});
    ExpectEquivalent(
        "positive-axes",
        {13, "float[3, 4, 5] x", {Int64s("a", {draw.Int(-3, -1)}), Int64s("far", {99})}, body},
        Sameness::kExact);
  });
  ExpectDeclined("positive-axes", {13, "float[2, 3] x", {}, "y = Softmax<axis = 1>(x)"},
                 "nothing from the end");
}

TEST(WriteDefaults, IsEquivalentForWindows) {
  ForEachDraw(40, [](Draw& draw) {
    const std::string op = draw.Of({"Conv", "ConvTranspose", "MaxPool", "AveragePool"});
    const WindowChoices choices{.axes = draw.Int(1, 2), .dilates = false};
    const Sketch sketch = op.starts_with("Conv") ? DrawConvolution(draw, op, choices, 1)
                                                 : DrawPool(draw, op, choices);
    const auto names = AttributeNames(ExpectRespelled(op, "write-defaults", sketch));
    EXPECT_THAT(names, Contains("pads"));
    EXPECT_THAT(names, testing::Not(Contains("auto_pad")));
  });
}

TEST(WriteDefaults, IsEquivalentForOtherOperators) {
  for (const char* body : {"y = Transpose(x)", "y = ReduceMax(x)", "y = Elu(x)", "y, z = Split(x)",
                           "y = Slice(x, zero, one)", "y = Reshape(x, all)"}) {
    ExpectEquivalent("write-defaults",
                     {13,
                      "float[2, 3, 4] x",
                      {Int64s("zero", {0}), Int64s("one", {1}), Int64s("all", {-1})},
                      body},
                     Sameness::kExact);
  }
  ExpectDeclined("write-defaults", {13, "float[2] x", {}, "y = Relu(x)"}, "nothing to a default");
}

TEST(DropDefaults, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    const std::string x = Fed("x", {1, 2, draw.Int(3, 6), draw.Int(3, 6)});
    const std::string body =
        "y = MaxPool<kernel_shape = [2, 2], strides = [1, 1], pads = [0, 0, 0, 0], ceil_mode = "
        "1>(x)";
    EXPECT_THAT(AttributeNames(ExpectRespelled("MaxPool", "drop-defaults", {13, x, {}, body})),
                ElementsAre("kernel_shape"));
  });
  ExpectDeclined("drop-defaults",
                 {13,
                  "float[1, 1, 5] x",
                  {},
                  "y = MaxPool<kernel_shape = [2], strides = [2], ceil_mode = 1>(x)"},
                 "no default");
}

TEST(DropDefaults, IsTheFormThatRemovesAnEmptyLastSlot) {
  const Sketch sketch{13, "float[2, 3] x", {}, R"(y = Clip(x, "", ""))"};
  EXPECT_EQ(ExpectRespelled("Clip", "drop-defaults", sketch).input_size(), 1);
  ExpectDeclined("positive-axes", sketch, "nothing from the end");
}

/// An operator along one axis of a tensor of five.
Sketch DrawAlongAxis(Draw& draw) {
  const Sizes shape = draw.Ints(5, 2, 3);
  const int64_t axis = draw.EitherEnd(draw.Int(0, 4), 5);
  const std::string body =
      draw.Of({"y = Softmax<axis = {0}>(x)", "y = Concat<axis = {0}>(x, x)",
               "y = ReduceMax<axes = [{0}], keepdims = 0>(x)", "y = Gather<axis = {0}>(x, i)",
               "y = CumSum(x, a)", "y, z = TopK<axis = {0}>(x, k)"});
  return {13,
          Fed("x", shape),
          {Int64s("i", {1, 0, -1, 1}, {2, 2}), Int64s("a", {axis}, {}), Int64s("k", {2})},
          std::vformat(body, std::make_format_args(axis))};
}

Sketch DrawBroadcast(Draw& draw) {
  const Sizes shape = draw.Ints(draw.Of({3, 5}), 2, 3);
  const Sizes other(shape.begin() + draw.Int(1, 2), shape.end());
  const std::string op = draw.Of({"Add", "Sub", "Mul", "Max", "PRelu"});
  if (draw.Flag()) return {13, Fed("x", shape), {draw.Weights("b", other)}, "y = " + op + "(x, b)"};
  return {13, Fed("x", shape) + ", " + Fed("b", other), {}, "y = " + op + "(x, b)"};
}

TEST(Ranks, AreEquivalent) {
  for (const char* rewrite : {"lift-to-4d", "flatten-to-2d", "axis-to-channels"}) {
    ForEachDraw(40, [&](Draw& draw) {
      const Sketch sketch = draw.Flag() ? DrawAlongAxis(draw) : DrawBroadcast(draw);
      EXPECT_THAT(ExpectEquivalent(rewrite, sketch, Sameness::kWhereFinite), Contains("Reshape"));
    });
    ExpectDeclined(rewrite, {13, "float[n, 3, 2] x", {}, "y = Relu(x)"}, "not fixed");
  }
}

TEST(LiftTo4d, MakesWindowsTwoDimensional) {
  ForEachDraw(30, [](Draw& draw) {
    const std::string op = draw.Of({"Conv", "ConvTranspose", "MaxPool", "AveragePool"});
    const Sketch sketch = op.starts_with("Conv")
                              ? DrawConvolution(draw, op, {.axes = 1}, draw.Int(1, 2))
                              : DrawPool(draw, op, {.axes = 1});
    EXPECT_THAT(ExpectEquivalent("lift-to-4d", sketch, Sameness::kWhereFinite),
                ElementsAre("Reshape", op, "Reshape"));
  });
}

TEST(LiftTo4d, TakesMatMulsAndTransposes) {
  ForEachDraw(20, [](Draw& draw) {
    const auto a = draw.Of<Sizes>({{4}, {3, 4}, {2, 3, 4}, {2, 1, 2, 3, 4}});
    const auto b = draw.Of<Sizes>({{4}, {4, 5}, {2, 4, 5}, {3, 1, 4, 5}});
    ExpectEquivalent("lift-to-4d", {13, Fed("a", a) + ", " + Fed("b", b), {}, "y = MatMul(a, b)"},
                     Sameness::kWhereFinite);
  });
  ExpectEquivalent("lift-to-4d",
                   {13, "float[2, 3, 4, 5, 2] x", {}, "y = Transpose<perm = [0, 3, 4, 1, 2]>(x)"},
                   Sameness::kExact);
  ExpectDeclined("lift-to-4d", {13, "float[2, 3, 4, 5, 2] x", {}, "y = Transpose(x)"},
                 "more than four axes");
}

TEST(Broadcasts, AreEquivalentWhenExplicit) {
  for (const char* rewrite : {"match-ranks", "expand-operands"}) {
    ForEachDraw(20, [&](Draw& draw) {
      ExpectEquivalent(rewrite, DrawBroadcast(draw), Sameness::kRounded);
    });
    ExpectDeclined(rewrite, {13, "float[2, 3] x", {}, "y = Add(x, x)"}, "that form already");
  }
}

TEST(NarrowTypes, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const std::string indices = Int64s("i", draw.Ints(3, -4, 3));
    ExpectEquivalent("narrow-types", {13, "float[4, 3] x", {indices}, "y = Gather(x, i)"},
                     Sameness::kExact);
  });
  const Sketch moved{13,
                     "float[2, 3] x",
                     {"float zero = {0}"},
                     "b = Greater(x, zero) y = Transpose(b)",
                     "bool[?] y"};
  EXPECT_THAT(ExpectEquivalent("narrow-types", moved, Sameness::kExact),
              ElementsAre("Greater", "Cast", "Transpose", "Cast"));
  ExpectDeclined("narrow-types", {13, "int64[2, 3] x", {}, "y = Transpose(x)", "int64[?] y"},
                 "no input that can be narrower");
}

TEST(CutIntoPieces, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const std::string x = Fed("x", {1, draw.Int(4097, 9000), 2});
    const char* body =
        draw.Of({"y = Add(x, w)", "y = Transpose(x)", "y = Softmax(x)", "y = MatMul(x, m)"});
    const Sketch sketch{13, x, {draw.Weights("w", {2}), draw.Weights("m", {2, 3})}, body};
    EXPECT_THAT(ExpectEquivalent("cut-into-pieces", sketch, Sameness::kRounded),
                Contains("Concat"));
  });
  ExpectDeclined("cut-into-pieces", {13, "float[2, 5000] x", {}, "y = Softmax(x)"},
                 "no axis of it is longer");
}

TEST(Opsets, AreEquivalent) {
  for (const int64_t opset : {11, 13, 18}) {
    const std::string rewrite = std::format("to-opset-{}", opset);
    ForEachDraw(6, [&](Draw& draw) {
      const std::string body = std::format(
          "m = ReduceMean<axes = [{}]>(x) y = Unsqueeze<axes = [0]>(m)", draw.Int(0, 1));
      const Sketch sketch{12, "float[2, 3] x", {}, body, "float[1, ?, ?] y"};
      ExpectEquivalent(rewrite, sketch, Sameness::kRounded);
      EXPECT_EQ(RewriteSketch(rewrite, sketch).after.model.proto.opset_import(0).version(), opset);
    });
    ExpectDeclined(rewrite, {opset, "float[2] x", {}, "y = Relu(x)"}, "has that opset");
  }
}

}  // namespace
}  // namespace opgrid
