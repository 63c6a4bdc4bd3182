#include "tests/graph/rewrites/rewrite_checks.h"

namespace opgrid {
namespace {

/// What layout 1 means. ONNX Runtime lacks it.
std::string BetweenTransposes(const std::string& op, const std::string& attributes,
                              std::vector<std::string> inputs) {
  std::string body;
  for (std::string& input : inputs) {
    if (input != "x" && input != "h" && input != "c") continue;
    body += std::format("{0}0 = Transpose <perm = [1, 0, 2]> ({0}) ", input);
    input += '0';
  }
  body += std::format("y0, last0{} = {} <{}> ({}) ", op == "LSTM" ? ", cell0" : "", op, attributes,
                      Join(inputs));
  if (op == "LSTM") body += "cell = Transpose <perm = [1, 0, 2]> (cell0) ";
  return body +
         "y = Transpose <perm = [2, 0, 1, 3]> (y0) last = Transpose <perm = [1, 0, 2]> (last0)";
}

Sketch DrawRecurrence(const std::string& op, Draw& draw) {
  const int64_t steps = draw.Int(1, 3);
  const int64_t batch = draw.Int(1, 2);
  const int64_t width = draw.Int(1, 3);
  const int64_t hidden = draw.Int(1, 3);
  const std::string direction = draw.Of({"forward", "reverse", "bidirectional"});
  const int64_t lanes = direction == "bidirectional" ? 2 : 1;
  const int64_t gates = hidden * (op == "RNN" ? 1 : op == "GRU" ? 3 : 4);
  // ONNX Runtime leaves the state of an RNN unset for an empty sequence.
  const int64_t shortest = op == "RNN" ? 1 : 0;
  Sketch sketch{.opset = draw.Of({7, 11, 14})};
  const bool batch_first = sketch.opset == 14 && draw.Flag();
  const std::string state =
      Floats(batch_first ? Sizes{batch, lanes, hidden} : Sizes{lanes, batch, hidden});
  sketch.inputs = std::format(
      "{} x, {} h, {} c",
      Floats(batch_first ? Sizes{batch, steps, width} : Sizes{steps, batch, width}), state, state);
  sketch.constants = {
      draw.Weights("r", {lanes, gates, hidden}), draw.Weights("b", {lanes, 2 * gates}),
      draw.Weights("p", {lanes, 3 * hidden}),
      std::format("int32[{}] n = {{{}}}", batch,
                  Join(draw.Flag() ? Sizes(batch, steps) : draw.Ints(batch, shortest, steps)))};
  if (draw.Flag()) {
    sketch.constants.push_back(draw.Weights("w", {lanes, gates, width}));
  } else {
    sketch.inputs += std::format(", {} w", Floats({lanes, gates, width}));
  }

  std::string attributes = std::format(R"(hidden_size = {}, direction = "{}")", hidden, direction);
  if (op == "GRU") attributes += std::format(", linear_before_reset = {}", draw.Int(0, 1));
  if (draw.Flag()) {
    std::vector<std::string> names(lanes * (op == "RNN" ? 1 : op == "GRU" ? 2 : 3));
    for (std::string& name : names) name = draw.Of({R"("Sigmoid")", R"("Tanh")", R"("Relu")"});
    attributes += std::format(", activations = [{}]", Join(names));
  }
  std::vector<std::string> inputs = {"x", "w", "r", "b", "n", "h"};
  if (op == "LSTM") inputs.insert(inputs.end(), {"c", "p"});
  for (std::string& input : inputs | std::views::drop(3)) input = draw.Flag() ? input : "";
  while (inputs.back().empty()) inputs.pop_back();
  const char* const cell = op == "LSTM" ? ", cell" : "";
  sketch.body = std::format("y, last{} = {} <{}{}> ({})", cell, op, attributes,
                            batch_first ? ", layout = 1" : "", Join(inputs));
  if (batch_first) sketch.paraphrase = BetweenTransposes(op, attributes, inputs);
  sketch.outputs = draw.Of({"float[?] y, float[?] last", "float[?] last"});
  if (op == "LSTM") sketch.outputs += ", float[?] cell";
  return sketch;
}

Sketch DrawPlainLayer(Draw& draw, const std::string& op, const std::string& direction,
                      std::string_view more_inputs) {
  const int64_t lanes = direction == "bidirectional" ? 2 : 1;
  const int64_t gates = int64_t{2} * (op == "RNN" ? 1 : op == "GRU" ? 3 : 4);
  const bool has_cell = op == "LSTM";
  return {13,
          Fed("x", {5, 3, 2}) + ", " + Fed("h", {lanes, 3, 2}),
          {draw.Weights("w", {lanes, gates, 2}), draw.Weights("r", {lanes, gates, 2}),
           draw.Weights("b", {lanes, 2 * gates}), "int32[3] full = {5, 5, 5}",
           std::format("float[{}, 3, 2] zeros = {{{}}}", lanes, Join(Sizes(lanes * 6, 0))),
           std::format("int32[3] n = {{{}}}", Join(draw.Ints(3, 0, 5)))},
          std::format("y, last{} = {}<hidden_size = 2, direction = \"{}\">(x, w, r{})",
                      has_cell ? ", cell" : "", op, direction, more_inputs),
          std::string("float[?] y, float[?] last") + (has_cell ? ", float[?] cell" : "")};
}

TEST(OnlyForwards, IsEquivalent) {
  ForEachDraw(18, [](Draw& draw) {
    const std::string op = draw.Of({"GRU", "LSTM", "RNN"});
    const Sketch sketch = DrawPlainLayer(draw, op, draw.Of({"reverse", "bidirectional"}),
                                         draw.Of({"", ", b", ", b, , h"}));
    ExpectEquivalent("only-forwards", sketch, Sameness::kWhereFinite);
    const Rewriting done = RewriteSketch("only-forwards", sketch);
    for (const onnx::NodeProto& node : done.after.model.proto.graph().node())
      EXPECT_EQ(FindAttribute(node, "direction"), nullptr);
    ExpectDeclined("only-forwards", DrawPlainLayer(draw, op, "reverse", ", b, n"), "end early");
  });
}

TEST(LengthsToGates, IsEquivalent) {
  ForEachDraw(24, [](Draw& draw) {
    const std::string op = draw.Of({"GRU", "LSTM"});
    const std::string direction = draw.Of({"forward", "reverse", "bidirectional"});
    const Sketch sketch = DrawPlainLayer(draw, op, direction, draw.Of({", , n", ", b, n"}));
    ExpectEquivalent("lengths-to-gates", sketch, Sameness::kWhereFinite);
    const Rewriting done = RewriteSketch("lengths-to-gates", sketch);
    for (const onnx::NodeProto& node : done.after.model.proto.graph().node())
      EXPECT_FALSE(std::ranges::contains(node.input(), "n"));
    ExpectDeclined("lengths-to-gates", DrawPlainLayer(draw, op, direction, ", b, n, h"),
                   "'initial_h' is not a constant");
  });
}

TEST(DefaultsOfALayer, AreWrittenAndDropped) {
  ForEachDraw(6, [](Draw& draw) {
    const std::string op = draw.Of({"GRU", "LSTM", "RNN"});
    for (const auto& [rewrite, given, inputs] :
         {std::tuple("write-defaults", "", op == "LSTM" ? 7 : 6),
          {"write-defaults", ", b, , h", op == "LSTM" ? 7 : 6},
          {"drop-defaults", ", b, full, zeros", 4}}) {
      const Sketch sketch = DrawPlainLayer(draw, op, "bidirectional", given);
      ExpectEquivalent(rewrite, sketch, Sameness::kWhereFinite);
      EXPECT_EQ(RewriteSketch(rewrite, sketch).after.model.proto.graph().node(0).input_size(),
                inputs);
    }
  });
}

class Unroll : public testing::TestWithParam<std::string> {};

// ONNX Runtime's kernels clamp what they are given, so they are no judge of NaNs and infinities.
TEST_P(Unroll, IsEquivalent) {
  ForEachDraw(30, [](Draw& draw) {
    ExpectReplaced(GetParam(), "unroll", DrawRecurrence(GetParam(), draw), Sameness::kWhereFinite);
  });
}

TEST_P(Unroll, CanBeSparedBySlicingTheLastState) {
  ForEachDraw(30, [](Draw& draw) {
    const Sketch sketch = DrawRecurrence(GetParam(), draw);
    if (sketch.body.contains(", n")) return ExpectDeclined("slice-last-state", sketch, "end early");
    if (!sketch.paraphrase.empty()) return ExpectDeclined("slice-last-state", sketch, "batch");
    const onnx::NodeProto layer = ExpectRespelled(GetParam(), "slice-last-state", sketch);
    EXPECT_TRUE(layer.output_size() == 1 || layer.output(1).empty());
  });
}

INSTANTIATE_TEST_SUITE_P(Each, Unroll, testing::Values("GRU", "LSTM", "RNN"));

TEST(UnrollConditions, AreKept) {
  const auto declines = [](const std::string& inputs, std::string_view attribute,
                           const std::string& why) {
    ExpectDeclined("unroll",
                   {14,
                    inputs + ", float[1, 4, 1] w",
                    {},
                    std::format("y = LSTM <hidden_size = 1{}> (x, w, w)", attribute)},
                   why);
  };
  const std::string fixed = "float[3, 2, 1] x";
  declines("float[t, 2, 1] x", "", "not fixed");
  declines("float[600, 2, 1] x", "", "600 steps");
  declines(fixed, ", clip = 1.0", "clip");
  declines(fixed, ", input_forget = 1", "input_forget");
  declines(fixed, R"(, activations = ["HardSigmoid", "Tanh", "Tanh"])", "HardSigmoid");
}

}  // namespace
}  // namespace opgrid
