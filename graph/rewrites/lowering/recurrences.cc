// GRU(x, direction="bidirectional")  =>  Concat(GRU(x), Flip(GRU(Flip(x))))
// GRU(x, sequence_lens)              =>  GRU(Concat(x, has_ended)) * has_not_ended
//
// Simpler recurrent layers, which are far smaller than unrolled ones. The shape of x must be fixed.

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<Term> ReadSequence(Replacement& with) {
  if (IntAttribute(with.node(), "layout") != 0) return Invalid("its batch comes first");
  return FixedFloatInput(with);
}

std::vector<bool> ListBackwardness(const Replacement& with) {
  const std::string_view direction = StringAttribute(with.node(), "direction");
  if (direction == "bidirectional") return {false, true};
  return {direction == "reverse"};
}

Term FlipSteps(const Term& sequence) {
  return sequence.Pick(0, {std::from_range, CountUp(sequence.size(0)) | std::views::reverse});
}

/// More than the state and the bias can add to a gate, by enough to saturate its Sigmoid.
Expected<double> FindSaturatingWeight(Replacement& with) {
  constexpr double kMargin = 30;
  const Value recurrent = TRY(with.ConstantAt(2, "R"));
  double most = 0;
  for (const auto row : Numbers(recurrent) | std::views::chunk(recurrent.shape.back())) {
    most = std::max(most, std::ranges::fold_left(row, 0.0, [](double sum, double each) {
                      return sum + std::abs(each);
                    }));
  }
  double bias = 0;
  if (with.HasInput(3)) {
    for (const double each : Numbers(TRY(with.ConstantAt(3, "B"))))
      bias = std::max(bias, std::abs(each));
  }
  return most + 2 * bias + kMargin;
}

Expected<> CheckGatesCanHold(Replacement& with) {
  const NodeDraft layer(with);
  if (!layer.Gives("sequence_lens")) return Invalid("it has no sequence_lens");
  if (layer.Gives("activations") || layer.Gives("clip") || layer.Gives("P") ||
      IntAttribute(with.node(), "input_forget") != 0) {
    return Invalid("its gates are not the usual ones");
  }
  for (const char* state : {"initial_h", "initial_c"}) {
    if (layer.Gives(state) &&
        std::ranges::any_of(Numbers(TRY(with.ConstantAt(*layer.SlotOf(state), state))),
                            std::identity())) {
      return Invalid("its first state is not zero");
    }
  }
  return {};
}

}  // namespace

Expected<> RunOnlyForwards(Replacement& with) {
  const Term x = TRY(ReadSequence(with));
  const std::vector<bool> backwardness = ListBackwardness(with);
  if (!backwardness.back()) return Invalid("it runs forwards");
  if (NodeDraft(with).Gives("sequence_lens")) return Invalid("its sequences may end early");
  if (NodeDraft(with).Gives("activation_alpha") || NodeDraft(with).Gives("activation_beta")) {
    return Invalid("its activations have settings");
  }
  std::vector<std::vector<Term>> outputs(with.node().output_size());
  for (const auto [lane, is_backwards] : std::views::enumerate(backwardness)) {
    NodeDraft layer(with);
    layer.Remove("direction");
    for (onnx::AttributeProto& list : *layer.node().mutable_attribute()) {
      if (list.name() != "activations" || backwardness.size() == 1) continue;
      const int half = list.strings_size() / 2;
      list.mutable_strings()->DeleteSubrange(lane == 0 ? half : 0, half);
    }
    if (is_backwards) layer.SetInput(0, FlipSteps(x).name());
    for (int slot = 1; slot < with.node().input_size(); ++slot) {
      if (!with.HasInput(slot)) continue;
      layer.SetInput(slot, TRY(FixedInput(with, slot)).Slice(0, lane, lane + 1).name());
    }
    for (const auto& [slot, value] : std::views::enumerate(layer.Add())) {
      if (value.empty()) continue;
      const Term output(with, value);
      outputs[slot].push_back(slot == 0 && is_backwards ? FlipSteps(output) : output);
    }
  }
  for (const auto& [slot, lanes] : std::views::enumerate(outputs)) {
    if (!lanes.empty()) TRY(Term::Concat(lanes, slot == 0 ? 1 : 0).Give(static_cast<int>(slot)));
  }
  return {};
}

// One more feature says that the sequence has ended. Its weights make the gates keep the state.
Expected<> LengthsToGates(Replacement& with) {
  TRY(CheckGatesCanHold(with));
  const Term x = TRY(ReadSequence(with));
  const Term weights = TRY(FixedInput(with, 1));
  const int64_t hidden = TRY(with.SizeOf(2, 2));
  const double saturating = TRY(FindSaturatingWeight(with));
  const bool is_lstm = with.node().op_type() == "LSTM";
  // A GRU's update gate opens. An LSTM's input gate shuts, and its forget gate opens.
  const Sizes signs = is_lstm ? Sizes{-1, 0, 1, 0} : Sizes{1, 0, 0};
  const Term holding = x.Table({weights.size(0), weights.size(1), 1}, [&](int64_t at) {
    return saturating * static_cast<double>(signs.at(at % weights.size(1) / hidden));
  });

  const Term lengths = InputTerm(with, 4).Cast(x.fact().element_type());
  const Term left = Term(with, with.Reshape(lengths.name(), {1, 1, x.size(1), 1})) +
                    x.Table({x.size(0), 1, 1, 1}, std::negate());
  const Term runs = left.Clip(0, 1);
  const Term column = runs.Reshape({x.size(0), x.size(1), 1});
  NodeDraft layer(with);
  layer.Remove("sequence_lens");
  layer.SetInput(0, Term::Concat({x * column, 1 - column}, 2).name());
  layer.SetInput(1, Term::Concat({weights, holding}, 2).name());
  layer.node().set_output(0, "all");
  const std::vector<std::string> outputs = layer.Add();
  const Term all = Term(with, outputs[0]) * runs;
  with.RestrictToFiniteValues();
  TRY(all.Give(0));
  if (with.HasOutput(2)) with.Give(2, outputs[2]);
  if (!with.HasOutput(1)) return {};
  if (!is_lstm) return Term(with, outputs[1]).Give(1);

  // An LSTM keeps only its cell, so h is taken from the step that came last.
  std::vector<Term> states;
  for (const auto [lane, is_backwards] : std::views::enumerate(ListBackwardness(with))) {
    const Term own = all.Slice(1, lane, lane + 1);
    states.push_back(is_backwards ? own.Slice(0, 0, 1)
                                  : (own * (2 - left).Clip(0, 1)).Reduce("ReduceSum", {0}));
  }
  return Term::Concat(states, 1).Give(1);
}

}  // namespace opgrid
