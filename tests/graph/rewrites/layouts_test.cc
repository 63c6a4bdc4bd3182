#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

using testing::Contains;
using testing::ElementsAre;

TEST(DropNoOp, IsEquivalent) {
  for (const std::string call :
       {"Identity(t)", "Dropout(t)", "Cast<to = 1>(t)", "Reshape(t, same)", "Expand(t, same)",
        "Concat<axis = 0>(t)", "Sum(t)", "Flatten(t)"}) {
    const Sketch sketch{
        13, "float[2, 3] x", {Int64s("same", {2, 3})}, "t = Neg(x) u = " + call + " y = Abs(u)"};
    EXPECT_THAT(ExpectEquivalent("drop-no-op", sketch, Sameness::kExact),
                ElementsAre("Neg", "Abs"));
  }
  ExpectReplaced("Identity", "drop-no-op", {13, "float[2] x", {}, "y = Identity(x)"});
  ExpectDeclined("drop-no-op", {13, "float[2, 3, 4] x", {}, "y = Flatten(x)"}, "changes its input");
}

TEST(NoOpToNegs, IsEquivalent) {
  for (const std::string call : {"Identity(x)", "Dropout(x)", "Cast<to = 1>(x)"}) {
    ForEachDraw(2, [&](Draw& draw) {
      const Sketch sketch{13, Fed("x", draw.Ints(2, 1, 4)), {}, "y = " + call};
      EXPECT_THAT(ExpectEquivalent("no-op-to-negs", sketch, Sameness::kExact),
                  ElementsAre("Neg", "Neg"));
    });
  }
  ExpectDeclined("no-op-to-negs", {13, "float[2, 3, 4] x", {}, "y = Flatten(x)"},
                 "changes its input");
}

TEST(ToReshape, IsEquivalent) {
  for (const std::string call : {"Flatten<axis = 2>(x)", "Squeeze(x)", "Unsqueeze(x, axes)",
                                 "Transpose<perm = [1, 0, 2]>(x)"}) {
    ForEachDraw(3, [&](Draw& draw) {
      ExpectReplaced(OperatorOf(call), "to-reshape",
                     {13,
                      Fed("x", {draw.Int(2, 4), 1, 3}),
                      {Int64s("axes", {draw.Int(-4, 3)})},
                      "y = " + call});
    });
  }
  ExpectDeclined("to-reshape", {13, "float[2, 3] x", {}, "y = Transpose(x)"},
                 "order of the elements");
}

TEST(ReshapeToSqueeze, IsEquivalent) {
  ForEachDraw(12, [](Draw& draw) {
    const auto longer = draw.Of<Sizes>({{1, 1, 1}, {1, 3, 1, 3}, {2, 1, 1}});
    Sizes shorter = longer;
    std::erase(shorter, 1);
    if (draw.Flag() && longer[0] == 1) shorter.insert(shorter.begin(), 1);
    const bool grows = draw.Flag();
    ExpectReplaced("Reshape", "reshape-to-squeeze",
                   {draw.Of({11, 13}),
                    Fed("x", grows ? shorter : longer),
                    {Int64s("to", grows ? longer : shorter)},
                    "y = Reshape(x, to)"});
  });
  ExpectDeclined("reshape-to-squeeze",
                 {13, "float[2, 3, 1] x", {Int64s("to", {3, 2})}, "y = Reshape(x, to)"},
                 "other axes");
}

TEST(ScalarByMean, IsEquivalent) {
  ForEachDraw(8, [](Draw& draw) {
    const Sketch sketch{
        draw.Of({11, 18}), Fed("x", Sizes(draw.Int(1, 6), 1)), {}, "y = Squeeze(x)"};
    EXPECT_THAT(ExpectEquivalent("scalar-by-mean", sketch, Sameness::kRounded),
                testing::Contains("ReduceMean"));
  });
  ExpectDeclined("scalar-by-mean", {13, "float[1, 3] x", {}, "y = Squeeze(x)"}, "not a scalar");
}

TEST(TransposeInSteps, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    Sizes order = {4, 3, 2, 1, 0};
    std::swap(order[0], order[draw.Int(0, 1)]);
    std::swap(order[4], order[draw.Int(3, 4)]);
    order.insert(order.begin() + draw.Int(0, 5), 5);
    ExpectEquivalent("transpose-in-steps",
                     {13,
                      Fed("x", draw.Ints(6, 2, 3)),
                      {},
                      std::format("y = Transpose<perm = [{}]>(x)", Join(order))},
                     Sameness::kExact);
  });
  ExpectDeclined("transpose-in-steps", {13, "float[2, 3] x", {}, "y = Transpose(x)"}, "one step");
}

TEST(Blocks, AreEquivalent) {
  ForEachDraw(16, [](Draw& draw) {
    const int64_t block = draw.Int(2, 3);
    const std::string call =
        draw.Of({"SpaceToDepth<", "DepthToSpace<", "DepthToSpace<mode = \"CRD\", "});
    const Sketch sketch{13,
                        Fed("x", {draw.Int(1, 2), 2 * block * block, block, 2 * block}),
                        {},
                        std::format("y = {}blocksize = {}>(x)", call, block)};
    ExpectReplaced(OperatorOf(call), "blocks-to-transpose", sketch);
    ExpectReplaced(OperatorOf(call), "blocks-to-conv", sketch, Sameness::kWhereFinite);
  });
}

TEST(SliceEachAxis, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    const Sketch sketch{13,
                        "float[5, 6, 4] x",
                        {Int64s("starts", {draw.Int(0, 2), draw.Of({-1, 4, 99})}),
                         Int64s("ends", {draw.Of({-1, 99}), draw.Of({-99, 0, 1})}),
                         Int64s("axes", {0, draw.Of({1, -2})}),
                         Int64s("steps", {draw.Int(1, 2), draw.Int(-2, -1)})},
                        "y = Slice(x, starts, ends, axes, steps)"};
    ExpectEquivalent("slice-each-axis", sketch, Sameness::kExact);
  });
}

TEST(PadToConcat, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    Sizes pads = draw.Ints(6, -1, 2);
    pads[0] = 1;
    const char* body = draw.Of({"y = Pad(x, pads)", "y = Pad(x, pads, fill)"});
    ExpectReplaced("Pad", "pad-to-concat",
                   {13, "float[3, 4, 5] x", {Int64s("pads", pads), "float fill = {2.5}"}, body});
  });
  ExpectDeclined("pad-to-concat",
                 {13, "float[3] x", {Int64s("p", {1, 1})}, "y = Pad<mode = \"edge\">(x, p)"},
                 "constant");
}

TEST(ConcatInPairs, IsEquivalent) {
  ForEachDraw(8, [](Draw& draw) {
    std::vector<std::string> inputs(draw.Int(3, 7));
    for (std::string& input : inputs) input = draw.Of({"a", "b"});
    const Sketch sketch{13,
                        "float[n, 2] a, float[n, 3] b",
                        {},
                        std::format("y = Concat<axis = -1>({})", Join(inputs))};
    EXPECT_THAT(ExpectEquivalent("concat-in-pairs", sketch, Sameness::kExact),
                Contains("Concat").Times(static_cast<int>(inputs.size()) - 1));
  });
}

TEST(Moves, AreEquivalent) {
  for (const std::string call :
       {"GatherElements<axis = 1>(x, places)", "GatherND(x, pairs)", "Trilu<upper = 0>(x)",
        "ScatterElements<axis = 1>(x, apart, u)", "CenterCropPad(x, size)",
        "ReverseSequence<batch_axis = 0, time_axis = 1>(x, lengths)"}) {
    for (const char* rewrite : {"moves-to-slices", "moves-to-gather"}) {
      ForEachDraw(4, [&](Draw& draw) {
        ExpectReplaced(
            OperatorOf(call), rewrite,
            {18,
             "float[3, 4] x, float[3, 1] u",
             {Int64s("places", draw.Ints(6, -4, 3), {3, 2}),
              Int64s("pairs", draw.Ints(4, 0, 2), {2, 2}),
              Int64s("apart", draw.Ints(3, 0, 3), {3, 1}), Int64s("size", {2, draw.Int(5, 7)}),
              Int64s("lengths", draw.Ints(3, 2, 4))},
             "y = " + call});
      });
    }
  }
  ExpectDeclined("moves-to-slices", {13, "float[3] x, int64[2] i", {}, "y = GatherElements(x, i)"},
                 "");
}

TEST(TriluToMul, IsEquivalent) {
  ForEachDraw(10, [](Draw& draw) {
    ExpectReplaced("Trilu", "trilu-to-mul",
                   {14,
                    "float[2, 4, 5] x",
                    {Int64s("k", {draw.Int(-2, 2)}, {})},
                    std::format("y = Trilu<upper = {}>(x, k)", draw.Int(0, 1))},
                   Sameness::kWhereFinite);
  });
}

TEST(UnrollLoop, IsEquivalent) {
  const std::string loop =
      R"(y, all = Loop<body = b (int64 i, bool go, float[3] sum) => (bool on, float[3] next, float[3] seen) {
      on = Identity(go) f = Cast<to = 1>(i) scaled = Mul(sum, x) next = Add(scaled, f) seen = Neg(next) }>(trips, , x))";
  ForEachDraw(4, [&](Draw& draw) {
    ExpectReplaced("Loop", "unroll-loop",
                   {13,
                    "float[3] x",
                    {Int64s("trips", {draw.Int(1, 5)}, {})},
                    loop,
                    "float[?] y, float[?] all"},
                   Sameness::kRounded);
  });
  ExpectDeclined("unroll-loop", {13, "float[3] x, int64 trips", {}, loop}, "not a constant");
}

TEST(UnrollLoop, TakesScans) {
  ForEachDraw(12, [](Draw& draw) {
    const Sizes flags = draw.Ints(4, 0, 1);
    const std::string body = std::format(
        R"(y, all = Scan<num_scan_inputs = 1, scan_input_axes = [{}], scan_input_directions = [{}], scan_output_axes = [{}],
           scan_output_directions = [{}], body = b (float[3] sum, float[3] row) => (float[3] next, float[3] seen) {{
           next = Sub(row, sum) seen = Neg(next) }}>(start, x))",
        flags[0], flags[1], flags[2], flags[3]);
    ExpectReplaced("Scan", "unroll-loop",
                   {13, "float[3] start, float[3, 3] x", {}, body, "float[?] y, float[?] all"},
                   Sameness::kRounded);
  });
}

TEST(FunctionBody, IsEquivalent) {
  ForEachDraw(2, [](Draw& draw) {
    for (const auto& [opset, call] : {std::pair(18, "MeanVarianceNormalization(x)"),
                                      {18, "Softsign(x)"},
                                      {18, "Celu<alpha = 2.0>(x)"},
                                      {23, "Attention<is_causal = 1>(x, x, x)"}}) {
      ExpectReplaced(OperatorOf(call), "function-body",
                     {opset, Fed("x", draw.Ints(4, 2, 4)), {}, std::format("y = {}", call)},
                     Sameness::kWhereFinite);
    }
  });
  ExpectDeclined("function-body", {13, "float[2] x", {}, "y = Exp(x)"}, "no body");
}

}  // namespace
}  // namespace opgrid
