#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

TEST(MatMulToConv, IsEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const std::string x = Fed("x", draw.Of<Sizes>({{4}, {4, 4}, {2, 4, 4}, {2, 3, 4, 4}}));
    const char* body = draw.Of({"y = MatMul(x, right)", "y = MatMul(left, x)"});
    ExpectReplaced("MatMul", "matmul-to-conv",
                   {13, x, {draw.Weights("right", {4, 5}), draw.Weights("left", {3, 4})}, body},
                   Sameness::kWhereFinite);
  });
  ExpectDeclined("matmul-to-conv", {13, "float[2, 2] x", {}, "y = MatMul(x, x)"},
                 "constant matrix");
}

TEST(MatMulByBatchAndToSum, AreEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const std::string a = Fed("a", draw.Of<Sizes>({{4}, {3, 4}, {2, 3, 3, 4}}));
    const Sketch sketch{13, a + ", " + Fed("b", {2, 3, 4, draw.Int(1, 5)}), {}, "y = MatMul(a, b)"};
    EXPECT_THAT(ExpectEquivalent("matmul-by-batch", sketch, Sameness::kWhereFinite),
                testing::Contains("MatMul").Times(6));
    ExpectReplaced("MatMul", "matmul-to-sum", sketch, Sameness::kWhereFinite);
  });
  for (const char* rewrite : {"matmul-by-batch", "matmul-to-sum"}) {
    ExpectDeclined(rewrite,
                   {13, "float[2, 1, 3, 4] a, float[1, 3, 4, 5] b", {}, "y = MatMul(a, b)"},
                   "broadcast");
  }
}

TEST(EinsumToMatMul, IsEquivalentForDrawnEquations) {
  ForEachDraw(60, [](Draw& draw) {
    const Sizes sizes = draw.Ints(5, 1, 3);
    std::vector<std::string> terms(draw.Int(1, 3));
    std::vector<std::string> names;
    std::vector<std::string> inputs;
    std::string output;
    for (std::string& term : terms) {
      Sizes shape;
      for (const int64_t letter : draw.Ints(draw.Int(1, 3), 0, 4)) {
        term += static_cast<char>('a' + letter);
        shape.push_back(sizes[letter]);
        if (!output.contains(term.back()) && draw.Flag())
          output.insert(draw.Int(0, std::ssize(output)), 1, term.back());
      }
      names.push_back(std::format("x{}", names.size()));
      inputs.push_back(Fed(names.back(), shape));
    }
    const std::string body =
        std::format("y = Einsum<equation = \"{}->{}\">({})", Join(terms, ","), output, Join(names));
    ExpectReplaced("Einsum", "einsum-to-matmul", {13, Join(inputs), {}, body},
                   Sameness::kWhereFinite);
  });
}

TEST(EinsumToMatMul, TakesEllipsesAndImplicitOutputs) {
  for (const char* equation : {"...ij, ...jk", "bij,bjk->kbi", "...ij,...jk->...k"}) {
    ExpectReplaced("Einsum", "einsum-to-matmul",
                   {13,
                    "float[3, 3, 4] a, float[3, 4, 5] b",
                    {},
                    std::format("y = Einsum<equation = \"{}\">(a, b)", equation)},
                   Sameness::kWhereFinite);
  }
}

Sketch DrawResize(Draw& draw) {
  const std::string mode = draw.Of({"nearest", "linear", "cubic"});
  const std::string corners =
      draw.Of({"half_pixel", "align_corners", "asymmetric", "pytorch_half_pixel"});
  const std::string rounding = draw.Of({"floor", "ceil", "round_prefer_floor"});
  return {
      13,
      Fed("x", {1, 2, draw.Int(3, 6), 5}),
      {Int64s("sizes", {1, 2, draw.Int(7, 9), draw.Int(2, 4)})},
      std::format(
          R"(y = Resize<mode = "{}", coordinate_transformation_mode = "{}", nearest_mode = "{}">(x, , , sizes))",
          mode, corners, rounding)};
}

TEST(AxisMaps, AreEquivalentForResize) {
  for (const char* rewrite : {"axes-by-matmul", "axes-by-gather"}) {
    ForEachDraw(30, [&](Draw& draw) {
      ExpectReplaced("Resize", rewrite, DrawResize(draw), Sameness::kWhereFinite);
    });
    ExpectDeclined(rewrite, {13, "float[1, 1, 2, 2] x, float[4] s", {}, "y = Resize(x, , s)"}, "");
  }
}

TEST(LinearOperators, AreEquivalentAsMatrices) {
  for (const std::string call :
       {"CumSum<reverse = 1>(x, axis)", "Gather<axis = 2>(x, picks)", "Pad(x, pads, fill)",
        "Pad<mode = \"reflect\">(x, pads)", "Tile(x, repeats)",
        "AveragePool<kernel_shape = [2, 3], pads = [1, 0, 0, 1]>(x)"}) {
    const std::string op = OperatorOf(call);
    ForEachDraw(3, [&](Draw& draw) {
      const Sketch sketch{
          14,
          "float[1, 2, 4, 5] x",
          {Int64s("axis", {draw.Int(1, 3)}, {}), Int64s("picks", draw.Ints(3, -4, 3)),
           Int64s("pads", {0, 0, 1, draw.Int(0, 2), 0, 0, 2, 1}), "float fill = {1.5}",
           Int64s("repeats", {1, 2, 1, 3})},
          "y = " + call};
      ExpectReplaced(op, "axes-by-matmul", sketch, Sameness::kWhereFinite);
      if (op != "CumSum") ExpectReplaced(op, "one-matrix", sketch, Sameness::kWhereFinite);
    });
  }
}

TEST(OneMatrix, TakesOnlyWhatIsLinearAndSmall) {
  ExpectReplaced("DFT", "one-matrix", {17, "float[1, 8, 2] x", {}, "y = DFT(x)"},
                 Sameness::kWhereFinite);
  ExpectDeclined("one-matrix", {13, "float[2, 2] x", {}, "y = MatMul(x, x)"}, "not linear");
  ExpectDeclined("one-matrix", {13, "float[64, 64] x", {}, "y = Transpose(x)"}, "elements");
}

TEST(GridSample, IsEquivalent) {
  for (const char* rewrite : {"grid-to-matmul", "grid-to-gather"}) {
    ForEachDraw(30, [&](Draw& draw) {
      const std::string mode = draw.Of({"bilinear", "nearest", "bicubic"});
      const std::string padding =
          mode == "bicubic" ? "zeros" : draw.Of({"zeros", "border", "reflection"});
      const std::string body = std::format(
          R"(y = GridSample<mode = "{}", padding_mode = "{}", align_corners = {}>(x, grid))", mode,
          padding, draw.Int(0, 1));
      ExpectReplaced("GridSample", rewrite,
                     {16, "float[2, 3, 4, 5] x, float[2, 6, 3, 2] grid", {}, body},
                     Sameness::kWhereFinite);
    });
    ExpectDeclined(rewrite,
                   {16,
                    "float[1, 1, 4, 4] x, float[1, 2, 2, 2] g",
                    {},
                    R"(y = GridSample<mode = "bicubic", padding_mode = "border">(x, g))"},
                   "does not pad with zeros");
  }
}

}  // namespace
}  // namespace opgrid
