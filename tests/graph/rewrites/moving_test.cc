// The rewrites that only move elements, and so must be exact.

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

TEST(SplitToSlices, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    Sketch sketch{.opset = draw.Of({9, 11, 13, 18})};
    Sizes shape = draw.Ints(draw.Int(1, 3), 1, 3);
    const int64_t axis = draw.Int(0, std::ssize(shape) - 1);
    const Sizes lengths = draw.Ints(3, 1, 3);
    std::string form = std::format(
        "<axis = {}", sketch.opset < 11 ? axis : draw.EitherEnd(axis, std::ssize(shape)));
    shape[axis] = lengths[0] + lengths[1] + lengths[2];
    if (draw.Flag()) {
      shape[axis] = sketch.opset < 18 ? 6 : draw.Of({5, 6, 7});
      form += sketch.opset < 18 ? "> (x)" : ", num_outputs = 3> (x)";
    } else if (sketch.opset < 13) {
      form += std::format(", split = {}> (x)", FormatShape(lengths));
    } else {
      sketch.constants = {Int64s("lengths", lengths)};
      form += "> (x, lengths)";
    }
    sketch.inputs = Floats(shape) + " x";
    sketch.body = "a, b, c = Split " + form;
    sketch.outputs = draw.Of({"float[?] b", "float[?] a, float[?] b, float[?] c"});
    ExpectReplaced("Split", "split-to-slices", sketch);
  });
}

TEST(SplitToSlices, DropsUnreadPartsAndKeepsOpenSizes) {
  const Sketch sketch{13, "float[n, 4] x", {}, "a, y = Split <axis = 1> (x)"};
  EXPECT_THAT(ExpectEquivalent("split-to-slices", sketch, Sameness::kExact),
              testing::ElementsAre("Slice"));
}

TEST(SplitToSlices, Declines) {
  ExpectDeclined("split-to-slices", {13, "float[n] x", {}, "a, y = Split(x)"}, "not fixed");
  ExpectDeclined("split-to-slices", {13, "float[-1] x", {}, "a, y = Split(x)"}, "not fixed");
  ExpectDeclined("split-to-slices", {13, "float[2] x, int64[2] s", {}, "a, y = Split(x, s)"},
                 "'split' is not a constant");
  ExpectDeclined("split-to-slices", {6, "float[2] x", {}, "a, y = Split(x)"}, "needs opset 7");
}

TEST(GatherToSlices, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const int64_t opset = draw.Of({9, 11, 13});
    const Sizes shape = draw.Ints(draw.Int(1, 3), 1, 4);
    const int64_t axis = draw.Int(0, std::ssize(shape) - 1);
    const Sizes arrangement = draw.Ints(draw.Int(0, 2), 1, 3);
    const Sizes indices =
        draw.Ints(static_cast<int64_t>(*CountElements(arrangement)), -shape[axis], shape[axis] - 1);
    ExpectReplaced(
        "Gather", "gather-to-slices",
        {opset,
         Floats(shape) + " x",
         {Int64s("i", indices, arrangement)},
         std::format("y = Gather <axis = {}> (x, i)", draw.EitherEnd(axis, std::ssize(shape)))});
  });
}

TEST(GatherToSlices, Declines) {
  const std::string body = "y = Gather(x, i)";
  ExpectDeclined("gather-to-slices", {13, "float[4] x, int64[1] i", {}, body}, "not a constant");
  ExpectDeclined("gather-to-slices", {13, "float[n] x", {Int64s("i", {-1})}, body}, "not fixed");
  ExpectDeclined("gather-to-slices", {13, "float[4] x", {Int64s("i", {4})}, body}, "out of range");
  ExpectDeclined("gather-to-slices", {13, "float[4] x", {Int64s("i", Sizes(300))}, body},
                 "300 pieces");
}

TEST(ScatterToSlices, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    const Sizes shape = draw.Ints(draw.Int(1, 3), 1, 3);
    const int64_t depth = draw.Int(1, std::ssize(shape));
    std::set<Sizes> places;
    Sizes indices;
    for (int tries = 0; tries < 4; ++tries) {
      Sizes place(depth);
      for (int axis = 0; axis < depth; ++axis) place[axis] = draw.Int(0, shape[axis] - 1);
      if (!places.insert(place).second) continue;
      for (int axis = 0; axis < depth; ++axis) {
        indices.push_back(draw.EitherEnd(place[axis], shape[axis]));
      }
    }
    Sizes updates = {1, std::ssize(places)};
    updates.append_range(shape | std::views::drop(depth));
    ExpectReplaced("ScatterND", "scatter-to-slices",
                   {draw.Of({11, 13, 18}),
                    std::format("{} x, {} u", Floats(shape), Floats(updates)),
                    {Int64s("i", indices, {1, std::ssize(places), depth})},
                    "y = ScatterND(x, i, u)"});
  });
}

TEST(ScatterToSlices, Declines) {
  const std::string inputs = "float[4] x, float[2] u";
  const std::string body = "y = ScatterND(x, i, u)";
  const std::string fine = Int64s("i", {0, 1}, {2, 1});
  ExpectDeclined("scatter-to-slices", {16, inputs, {Int64s("i", {3, -1}, {2, 1})}, body}, "twice");
  ExpectDeclined("scatter-to-slices", {16, inputs + ", int64[2, 1] i", {}, body}, "not a constant");
  ExpectDeclined("scatter-to-slices", {16, "float[n] x, float[2] u", {fine}, body}, "not fixed");
  ExpectDeclined("scatter-to-slices",
                 {16, inputs, {fine}, R"(y = ScatterND <reduction = "add"> (x, i, u))"},
                 "reduction");
}

/// A shape that broadcasts to the given one.
Sizes Thinned(Sizes shape, Draw& draw) {
  for (int64_t& size : shape) size = draw.Of({size, size, int64_t{1}});
  shape.erase(shape.begin(), shape.begin() + draw.Int(0, std::ssize(shape) - 1));
  return shape;
}

TEST(WhereToSlices, IsEquivalent) {
  ForEachDraw(60, [](Draw& draw) {
    const Sizes shape = draw.Ints(draw.Int(1, 4), 1, 3);
    const Sizes mask = Thinned(shape, draw);
    const Sizes flags = draw.Ints(static_cast<int64_t>(*CountElements(mask)), 0, 1);
    const std::string first = Floats(Thinned(shape, draw));
    ExpectReplaced("Where", "where-to-slices",
                   {draw.Of({9, 16}),
                    std::format("{} a, {} b", first, Floats(Thinned(shape, draw))),
                    {std::format("bool{} c = {{{}}}", FormatShape(mask), Join(flags))},
                    "y = Where(c, a, b)"});
  });
}

TEST(WhereToSlices, Declines) {
  const std::string body = "y = Where(c, a, b)";
  ExpectDeclined("where-to-slices", {16, "bool[2] c, float[2] a, float[2] b", {}, body},
                 "'condition' is not a constant");
  ExpectDeclined("where-to-slices", {16, "float[n] a, float[n] b", {"bool[1] c = {1}"}, body},
                 "not fixed");
}

TEST(PadToSlices, IsEquivalent) {
  ForEachDraw(40, [](Draw& draw) {
    Sketch sketch{.opset = draw.Of({9, 11, 19})};
    const Sizes shape = draw.Ints(draw.Int(1, 3), 3, 4);
    sketch.inputs = Floats(shape) + " x";
    const std::string mode =
        sketch.opset == 19 && draw.Flag() ? "wrap" : draw.Of({"edge", "reflect"});
    const Sizes pads = draw.Ints(2 * std::ssize(shape), 0, 2);
    sketch.body = std::format(R"(y = Pad <mode = "{}")", mode);
    if (sketch.opset == 9) {
      sketch.body += std::format(", pads = {}> (x)", FormatShape(pads));
    } else if (sketch.opset == 19 && draw.Flag()) {
      sketch.constants = {Int64s("p", {pads[0], pads[1]}), Int64s("axes", {-1})};
      sketch.body += "> (x, p, , axes)";
    } else {
      sketch.constants = {Int64s("p", pads)};
      sketch.body += "> (x, p)";
    }
    ExpectReplaced("Pad", "pad-to-slices", sketch);
  });
}

TEST(PadToSlices, Declines) {
  const std::string body = R"(y = Pad <mode = "reflect"> (x, p))";
  ExpectDeclined("pad-to-slices", {13, "float[3] x", {Int64s("p", {1, 1})}, "y = Pad(x, p)"},
                 "its mode is constant");
  ExpectDeclined("pad-to-slices", {13, "float[3] x", {Int64s("p", {-1, 1})}, body}, "negative");
  ExpectDeclined("pad-to-slices", {13, "float[3] x", {Int64s("p", {0, 3})}, body}, "reflects more");
  ExpectDeclined("pad-to-slices", {13, "float[n] x", {Int64s("p", {0, 1})}, body}, "not fixed");
}

TEST(ExpandRewrites, AreEquivalent) {
  ForEachDraw(30, [](Draw& draw) {
    const Sizes shape = draw.Ints(draw.Int(1, 4), 1, 3);
    const Sketch sketch{draw.Of({8, 13}),
                        Floats(Thinned(shape, draw)) + " x",
                        {Int64s("to", Thinned(shape, draw))},
                        "y = Expand(x, to)"};
    ExpectReplaced("Expand", "expand-to-concat", sketch);
    ExpectReplaced("Expand", "expand-to-mul", sketch);
  });
}

TEST(ExpandRewrites, Decline) {
  const std::string body = "y = Expand(x, to)";
  for (const char* rewrite : {"expand-to-concat", "expand-to-mul"}) {
    ExpectDeclined(rewrite, {13, "float[1] x, int64[1] to", {}, body}, "not a constant");
  }
  // The open size may be 1 or 3.
  const Sketch open{13, "float[n] x", {Int64s("to", {3})}, body};
  ExpectDeclined("expand-to-concat", open, "not fixed");
  ExpectDeclined("expand-to-mul", {13, "bool[1] x", {Int64s("to", {3})}, body, "bool[3] y"},
                 "floats");
}

TEST(TileToConcat, IsEquivalent) {
  ForEachDraw(20, [](Draw& draw) {
    ExpectReplaced("Tile", "tile-to-concat",
                   {draw.Of({7, 13}),
                    "float[n, 2, 1] x",
                    {Int64s("r", draw.Ints(3, 1, 3))},
                    "y = Tile(x, r)"});
  });
}

TEST(TileToConcat, Declines) {
  const std::string body = "y = Tile(x, r)";
  ExpectDeclined("tile-to-concat", {13, "float[2] x, int64[1] r", {}, body}, "not a constant");
  ExpectDeclined("tile-to-concat", {13, "float[2] x", {Int64s("r", {0})}, body}, "empty");
}

}  // namespace
}  // namespace opgrid
