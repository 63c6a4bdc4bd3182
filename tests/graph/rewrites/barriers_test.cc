#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

TEST(Barriers, AreEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const char* op = draw.Of({"Div", "Sub", "Max"});
    const Sketch sketch{
        draw.Of({8, 13}),
        "float[n, 4] x",
        {draw.Weights("w", {4})},
        std::format("a = Abs(x) b = Floor(x) y = {}(a, {})", op, draw.Of({"a", "b", "w"}))};
    EXPECT_THAT(ExpectEquivalent("break-fusion", sketch, Sameness::kExact),
                testing::Contains("Mul").Times(1));
    EXPECT_THAT(ExpectEquivalent("negate-twice", sketch, Sameness::kExact),
                testing::Contains("Neg"));
  });
}

TEST(Barriers, Decline) {
  const Sketch flags{13, "bool[2] x", {}, "a = Not(x) y = And(x, a)", "bool[2] y"};
  const Sketch lone{13, "float[2] x", {}, "y = Relu(x)"};
  for (const Sketch& sketch : {flags, lone}) {
    ExpectDeclined("break-fusion", sketch, "no other node computes");
    ExpectDeclined("negate-twice", sketch, "no other node computes");
  }
}

TEST(Barriers, GoWhereverTheSameOperatorsMeet) {
  RewriteState piece{
      LoadSketch({13, "float[2] x", {}, "a = Abs(x) b = Exp(a) c = Exp(b) d = Abs(c) y = Exp(d)"})};
  v1::RewriteStep step;
  step.set_rewrite("break-fusion");
  step.add_paths("1");
  step.set_everywhere(true);
  EXPECT_THAT(ApplyRewrite(step, piece, SharedReference()).value().step().values(),
              testing::ElementsAre("b", "y"));
}

}  // namespace
}  // namespace opgrid
