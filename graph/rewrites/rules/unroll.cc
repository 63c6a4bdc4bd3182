// Y, h = GRU(X: [steps, batch, width], W, R, B)  =>  P = Add(MatMul(X, W'), B), and for each step
//                                                    h = gates(Slice(P), MatMul(h, R'))
//
// Also for LSTM and RNN, in every direction and layout, with peepholes. The shape of X must be
// fixed. A sequence that has ended keeps its state, by a mask. It declines activations other than
// Sigmoid, Tanh and Relu, and clip and input_forget, which runtimes read in different ways.
// ONNX Runtime's DynamicQuantizeLSTM is an LSTM whose MatMuls quantise their inputs.

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/rewrites/lowering/quantised.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostSteps = 512;

enum RecurrenceSlot : int { kX, kW, kR, kB, kLengths, kInitialH, kInitialC, kPeepholes };
/// In a DynamicQuantizeLSTM: the scale of W, its zero point, and then those of R.
constexpr int kFirstScale = 8;

struct Recurrence {
  std::string op;
  int64_t steps = 0;
  int64_t batch = 0;
  int64_t width = 0;
  int64_t hidden = 0;
  int64_t gates = 1;
  int64_t directions = 1;
  bool batch_first = false;
  bool may_end_early = false;
  bool is_quantised = false;
  /// For each direction in turn.
  std::vector<std::string> activations = {"Tanh"};
};

Expected<> ReadActivations(const onnx::NodeProto& node, Recurrence& layer) {
  if (layer.op == "GRU") layer.activations = {"Sigmoid", "Tanh"};
  if (layer.op == "LSTM") layer.activations = {"Sigmoid", "Tanh", "Tanh"};
  if (layer.directions == 2) layer.activations.append_range(std::vector(layer.activations));
  const onnx::AttributeProto* listed = FindAttribute(node, "activations");
  if (listed == nullptr) return {};
  if (listed->strings_size() < std::ssize(layer.activations)) {
    return Invalid("it lists too few activations");
  }
  for (auto&& [activation, name] : std::views::zip(layer.activations, listed->strings())) {
    if (name != "Sigmoid" && name != "Tanh" && name != "Relu") {
      return Invalid("it has the activation {}", name);
    }
    activation = name;
  }
  return {};
}

Expected<Recurrence> ReadRecurrence(const Replacement& with) {
  const onnx::NodeProto& node = with.node();
  if (FindAttribute(node, "clip") != nullptr) return Invalid("it has a clip");
  if (IntAttribute(node, "input_forget") != 0) return Invalid("it has input_forget");
  const Sizes shape = TRY(with.ShapeOf(kX));
  if (shape.size() != 3 || !with.Input(kX).IsFloat()) return Invalid("its input is not 3-D floats");

  Recurrence layer{.op = node.op_type(), .width = shape[2]};
  layer.is_quantised = layer.op == "DynamicQuantizeLSTM";
  if (layer.is_quantised) layer.op = "LSTM";
  layer.hidden = TRY(with.SizeOf(kR, layer.is_quantised ? 1 : 2));
  layer.batch_first = IntAttribute(node, "layout") != 0;
  layer.steps = shape[layer.batch_first ? 1 : 0];
  layer.batch = shape[layer.batch_first ? 0 : 1];
  if (layer.op != "RNN") layer.gates = layer.op == "GRU" ? 3 : 4;
  if (StringAttribute(node, "direction") == "bidirectional") layer.directions = 2;
  if (layer.steps > kMostSteps) {
    return Invalid("it has {} steps, and the limit is {}", layer.steps, kMostSteps);
  }
  if (with.HasInput(kLengths)) {
    const Expected<Sizes> lengths = with.IntegersAt(kLengths, "sequence_lens");
    layer.may_end_early = !lengths || std::ranges::count(*lengths, layer.steps) != layer.batch;
  }
  TRY(ReadActivations(node, layer));
  return layer;
}

/// One direction of a layer. Every value in it is a matrix, with a row for each of the batch.
class Lane {
 public:
  Lane(Replacement& with, const Recurrence& layer, int64_t direction)
      : with_(with), layer_(layer), direction_(direction) {}

  /// `rows` is X, one step after another. Returns h after each step, in the order of X.
  std::vector<std::string> Run(const std::string& rows) {
    const int64_t all = layer_.gates * layer_.hidden;
    std::string projected = Project(rows, kW, Matrix(kW, layer_.width));
    recurrent_ = Matrix(kR, layer_.hidden);
    if (with_.HasInput(kB)) {
      const std::string both = Own(kB, {1, 2 * all});
      std::string bias = with_.Slice(both, 1, 0, all);
      recurrent_bias_ = with_.Slice(both, 1, all, 2 * all);
      if (!ResetsLast()) bias = Plus(bias, std::exchange(recurrent_bias_, ""));
      projected = Plus(projected, bias);
    }
    if (with_.HasInput(kPeepholes)) peepholes_ = Own(kPeepholes, {1, 3 * layer_.hidden});
    h_ = Initial(kInitialH);
    c_ = Initial(kInitialC);

    const bool backwards =
        direction_ == 1 || StringAttribute(with_.node(), "direction") == "reverse";
    std::vector<std::string> states(layer_.steps);
    for (int64_t done = 0; done < layer_.steps; ++done) {
      const int64_t step = backwards ? layer_.steps - 1 - done : done;
      const int64_t row = step * layer_.batch;
      const std::string old_h = h_;
      const std::string old_c = c_;
      Advance(layer_.steps == 1 ? projected : with_.Slice(projected, 0, row, row + layer_.batch));
      states[step] = layer_.may_end_early ? HoldEnded(step, old_h, old_c) : h_;
    }
    if (layer_.may_end_early) {
      // ONNX Runtime gives zeros for an empty sequence, and not the initial state.
      const Term has_run = IsRunning(0);
      h_ = Times(h_, has_run.name());
      c_ = Times(c_, has_run.name());
    }
    return states;
  }

  const std::string& h() const { return h_; }
  const std::string& c() const { return c_; }

 private:
  /// This direction's part of an input.
  std::string Own(int slot, const Sizes& shape, int64_t axis = 0) {
    std::string value = with_.node().input(slot);
    if (layer_.directions > 1) value = with_.Slice(value, axis, direction_, direction_ + 1);
    return with_.Reshape(value, shape);
  }

  /// W or R, with a column for each unit of each gate.
  std::string Matrix(int slot, int64_t depth) {
    const int64_t all = layer_.gates * layer_.hidden;
    if (!layer_.is_quantised) return with_.Transpose(Own(slot, {all, depth}), {1, 0});
    const Term steps = Term(with_, Own(slot, {depth, all})).Cast(kFloat32);
    return (steps - OwnRow(kFirstScale + 2 * (slot - kW) + 1).Cast(kFloat32)).name();
  }

  Term OwnRow(int slot) {
    return {with_, Own(slot, {1, InputTerm(with_, slot).count() / layer_.directions})};
  }

  std::string Project(const std::string& rows, int slot, const std::string& matrix) {
    if (!layer_.is_quantised) return with_.Add("MatMul", {rows, matrix});
    const auto [steps, scale, zero] = QuantiseDynamically(Term(with_, rows));
    const Term sums = (steps - zero).Call("MatMul", {Term(with_, matrix)});
    return (sums * (scale * OwnRow(kFirstScale + 2 * (slot - kW)))).name();
  }

  std::string Filled(const Sizes& shape, int number) {
    return with_.Constant(
        MakeTensor(with_.Input(kX).element_type(), shape, [&](size_t) { return number; }));
  }

  std::string Initial(int slot) {
    const Sizes shape = {layer_.batch, layer_.hidden};
    return with_.HasInput(slot) ? Own(slot, shape, layer_.batch_first ? 1 : 0) : Filled(shape, 0);
  }

  /// For each row, 1 if its sequence has that step, and otherwise 0.
  Term IsRunning(int64_t step) {
    if (!lengths_) {
      const Term lengths = InputTerm(with_, kLengths).Cast(with_.Input(kX).element_type());
      lengths_ = Term(with_, with_.Reshape(lengths.name(), {layer_.batch, 1}));
    }
    return (*lengths_ - static_cast<double>(step)).Clip(0, 1);
  }

  /// Takes the step back in the rows that have ended. Returns h, with zeros in those.
  std::string HoldEnded(int64_t step, const std::string& old_h, const std::string& old_c) {
    const Term runs = IsRunning(step);
    const Term has_ended = 1 - runs;
    std::string output = Times(h_, runs.name());
    h_ = Plus(output, Times(old_h, has_ended.name()));
    if (layer_.op == "LSTM") c_ = Plus(Times(c_, runs.name()), Times(old_c, has_ended.name()));
    return output;
  }

  bool ResetsLast() const { return IntAttribute(with_.node(), "linear_before_reset") != 0; }

  std::string Gates(const std::string& value, int64_t first, int64_t count = 1) {
    return with_.Slice(value, 1, first * layer_.hidden, (first + count) * layer_.hidden);
  }

  std::string Activate(size_t which, const std::string& value) {
    const size_t first = direction_ * layer_.activations.size() / layer_.directions;
    return with_.Add(layer_.activations[first + which], {value});
  }

  std::string Plus(const std::string& a, const std::string& b) { return with_.Add("Add", {a, b}); }
  std::string Times(const std::string& a, const std::string& b) { return with_.Add("Mul", {a, b}); }

  void Advance(const std::string& x) {
    std::string from_h = Project(h_, kR, recurrent_);
    if (!recurrent_bias_.empty()) from_h = Plus(from_h, recurrent_bias_);
    const std::string sum = Plus(x, from_h);
    if (layer_.op == "GRU") return AdvanceGru(x, from_h, sum);
    if (layer_.op == "LSTM") return AdvanceLstm(sum);
    h_ = Activate(0, sum);
  }

  /// The gates are update, reset and hidden.
  void AdvanceGru(const std::string& x, const std::string& from_h, const std::string& sum) {
    const std::string update = Activate(0, Gates(sum, 0));
    const std::string reset = Activate(0, Gates(sum, 1));
    const std::string kept = ResetsLast()
                                 ? Times(reset, Gates(from_h, 2))
                                 : with_.Add("MatMul", {Times(reset, h_), Gates(recurrent_, 2)});
    const std::string candidate = Activate(1, Plus(Gates(x, 2), kept));
    const std::string renewed = Times(with_.Add("Sub", {Filled({}, 1), update}), candidate);
    h_ = Plus(renewed, Times(update, h_));
  }

  /// The gates are input, output, forget and cell.
  void AdvanceLstm(const std::string& sum) {
    const auto gate = [&](int64_t index) {
      const std::string value = Gates(sum, index);
      return Activate(
          0, peepholes_.empty() ? value : Plus(value, Times(c_, Gates(peepholes_, index))));
    };
    const std::string input = gate(0);
    const std::string added = Times(input, Activate(1, Gates(sum, 3)));
    c_ = Plus(added, Times(gate(2), c_));
    const std::string output = gate(1);
    h_ = Times(output, Activate(2, c_));
  }

  Replacement& with_;
  const Recurrence& layer_;
  const int64_t direction_;
  std::string recurrent_;
  /// These two are empty if there are none. The bias is kept apart only where a reset scales it.
  std::string recurrent_bias_;
  std::string peepholes_;
  std::optional<Term> lengths_;
  std::string h_;
  std::string c_;
};

}  // namespace

Expected<> UnrollRecurrence(Replacement& with) {
  const Recurrence layer = TRY(ReadRecurrence(with));
  if (layer.may_end_early) with.RestrictToFiniteValues();
  std::string rows = with.node().input(kX);
  if (layer.batch_first) rows = with.Transpose(rows, {1, 0, 2});
  rows = with.Reshape(rows, {layer.steps * layer.batch, layer.width});

  std::vector<std::string> states(layer.steps * layer.directions);
  std::vector<std::string> last_h;
  std::vector<std::string> last_c;
  for (int64_t direction = 0; direction < layer.directions; ++direction) {
    Lane lane(with, layer, direction);
    for (const auto& [step, state] : std::views::enumerate(lane.Run(rows))) {
      states[step * layer.directions + direction] = state;
    }
    last_h.push_back(lane.h());
    last_c.push_back(lane.c());
  }

  const auto give = [&](int slot, const std::vector<std::string>& parts, const Sizes& shape,
                        const Sizes& batch_first) {
    if (!with.HasOutput(slot)) return;
    const std::string joined = with.Reshape(with.Concat(parts, 0), shape);
    with.Give(slot, layer.batch_first ? with.Transpose(joined, batch_first) : joined);
  };
  give(0, states, {layer.steps, layer.directions, layer.batch, layer.hidden}, {2, 0, 1, 3});
  give(1, last_h, {layer.directions, layer.batch, layer.hidden}, {1, 0, 2});
  give(2, last_c, {layer.directions, layer.batch, layer.hidden}, {1, 0, 2});
  return {};
}

}  // namespace opgrid
