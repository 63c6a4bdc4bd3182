#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

std::string Bytes8(Draw& draw, std::string_view type, std::string_view name, const Sizes& shape) {
  const int64_t lowest = type == "int8" ? -60 : 70;
  const Sizes numbers =
      draw.Ints(static_cast<int64_t>(*CountElements(shape)), lowest, lowest + 120);
  return std::format("{}{} {} = {{{}}}", type, shape.empty() ? "" : FormatShape(shape), name,
                     Join(numbers));
}

void ExpectOnlyFloats(const Sketch& sketch) {
  EXPECT_THAT(ExpectEquivalent("integers-as-floats", sketch, Sameness::kWhereFinite),
              Each(Not(AnyOf(HasSubstr("Linear"), HasSubstr("Integer")))));
}

TEST(IntegersAsFloats, QuantisesAndDequantisesAlike) {
  ForEachDraw(16, [](Draw& draw) {
    const char* type = draw.Of({"int8", "uint8"});
    const bool is_by_axis = draw.Flag();
    const int64_t axis = draw.EitherEnd(draw.Int(0, 1), 2);
    ExpectOnlyFloats(
        {13,
         "float[3, 3] x",
         {is_by_axis ? "float[3] s = {0.01, 0.3, 0.05}" : "float s = {0.01}",
          Bytes8(draw, type, "z", is_by_axis ? Sizes{3} : Sizes())},
         std::format(
             "q = QuantizeLinear<axis = {0}>(x, s, z) y = DequantizeLinear<axis = {0}>(q, s, z)",
             axis),
         std::format("float[?] y, {}[?] q", type)});
  });
  ExpectDeclined("integers-as-floats",
                 {21,
                  "float[1, 4] x",
                  {"float[1, 2] s = {1, 2}"},
                  "y = QuantizeLinear<block_size = 2>(x, s)",
                  "uint8[?] y"},
                 "blocks");
}

TEST(IntegersAsFloats, LeavesNoIntegersInADynamicallyQuantisedLayer) {
  ForEachDraw(12, [](Draw& draw) {
    const char* type = draw.Of({"int8", "uint8"});
    const Sketch sketch{
        13,
        "float[n, 2, 4, 4] x",
        {Bytes8(draw, type, "w", {4, 2, 4, 3}), Bytes8(draw, type, "z", {}), "float k = {0}"},
        std::format("a = {} q, s, p = DynamicQuantizeLinear(a) i = {}(q, w, p, z) "
                    "f = Cast<to = 1>(i) y = Mul(f, s)",
                    draw.Of({"Identity(x)", "Abs(x)", "Mul(x, k)"}),
                    "ConvInteger<pads = [1, 0, 1, 2]>")};
    ExpectOnlyFloats(sketch);
    EXPECT_THAT(RewriteSketch("integers-as-floats", sketch).Ops(), Not(Contains("Cast")));
  });
}

TEST(IntegersAsFloats, MultipliesAlike) {
  ForEachDraw(18, [](Draw& draw) {
    const std::string layer =
        draw.Of({"QLinearConv(q, s, p, w, each, z, t, p, b)",
                 "QLinearMatMul(q, s, p, m, each, z, t, p)", "MatMulInteger(q, m, p, z)"});
    ExpectOnlyFloats({13,
                      "float[1, 2, 4, 4] x",
                      {"float s = {0.03125}", "float t = {0.25}",
                       "float[2] each = {0.015625, 0.0078125}", "int32[2] b = {300, -2000}",
                       Bytes8(draw, "uint8", "p", {}), Bytes8(draw, "uint8", "w", {2, 2, 2, 3}),
                       Bytes8(draw, "uint8", "m", {4, 2}), "uint8[2] z = {128, 128}"},
                      "q = QuantizeLinear(x, s, p) y = " + layer,
                      layer.starts_with("Q") ? "uint8[?] y" : "int32[?] y"});
  });
}

TEST(DropCastPairs, DropsOnlyThoseOfWholeNumbers) {
  const auto sketch = [](std::string_view first) -> Sketch {
    return {13,
            "float[n, 16] x",
            {"float two = {2}", "float half = {0.5}"},
            std::format("r = Floor(x) a = {} i = Cast<to = 6>(a) f = Cast<to = 1>(i) y = Neg(f)",
                        first)};
  };
  for (const char* whole : {"Round(x)", "Mul(r, two)", "Sub(r, r)"}) {
    ExpectReplaced("Cast", "drop-cast-pairs", sketch(whole), Sameness::kWhereFinite);
  }
  for (const char* broken : {"Relu(x)", "Mul(r, half)", "Div(r, two)"}) {
    ExpectDeclined("drop-cast-pairs", sketch(broken), "nothing to change");
  }
}

TEST(UnrollQuantised, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const int64_t lanes = draw.Int(1, 2);
    const Sizes each = draw.Flag() ? Sizes{lanes} : Sizes{lanes, 8};
    const auto filled = [&](std::string_view type, std::string_view name, std::string_view number) {
      return std::format("{}{} {} = {{{}}}", type, FormatShape(each), name,
                         Join(std::vector(*CountElements(each), std::string(number))));
    };
    ExpectReplaced(
        "DynamicQuantizeLSTM", "unroll",
        {.inputs = Fed("x", {draw.Int(1, 3), 1, 3}),
         .constants = {Bytes8(draw, "int8", "w", {lanes, 3, 8}),
                       Bytes8(draw, "int8", "r", {lanes, 2, 8}), draw.Weights("b", {lanes, 16}),
                       filled("float", "s", "0.01"), filled("float", "t", "0.02"),
                       filled("int8", "z", "0")},
         .body = std::format("y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 2, direction = "
                             "\"{}\">(x, w, r, b, , , , , s, z, t, z)",
                             lanes == 2 ? "bidirectional" : draw.Of({"forward", "reverse"}))},
        Sameness::kWhereFinite);
  });
}

}  // namespace
}  // namespace opgrid
