// Measures, element by element, how far the reference's outputs move when its inputs, weights and
// activations are rounded. The toolchain's outputs are then judged again, with that much allowed.

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "graph/changes/glue.h"
#include "graph/core/operators.h"
#include "graph/deriving/derive.h"
#include "graph/deriving/precision_losses.h"
#include "graph/deriving/rounding_grid.h"
#include "graph/sharding/sensitivity.h"
#include "shared/compare/outputs.h"
#include "shared/models/value_blobs.h"
#include "shared/models/value_proto.h"
#include "shared/results/precision.h"

namespace opgrid {
namespace {

constexpr int kProbesOfACase = 17;
constexpr int kProbesOfAModel = 5;
/// A few probes do not find the worst, and not every toolchain rounds to the nearest.
constexpr double kSafety = 2;
/// An element that may be off by this share of itself would drown out the others in a norm.
constexpr double kWild = 0.25;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Probe 0 rounds to the nearest. The others come in pairs that move each element both ways.
Value Round(const Value& tensor, const RoundingGrid& grid, int probe, size_t salt) {
  Dice dice((salt << 8) + (probe + 1) / 2);
  return MakeTensor(tensor.type, tensor.shape, [&](size_t at) -> Number {
    if (probe == 0) return grid.Nearest(at);
    const bool up = (dice.Between(0, 1) < 0.5) == (probe % 2 == 0);
    return tensor.At(at) + (up ? grid.HalfStep(at) : -grid.HalfStep(at));
  });
}

struct Weight {
  onnx::TensorProto* place;
  Value value;
};

Expected<std::vector<Weight>> FindWeights(LoadedModel& model, v1::Precision precision) {
  auto constants = FindConstants(*model.proto.mutable_graph());
  ForEachGraph(*model.proto.mutable_graph(), [&](const onnx::GraphProto& graph) {
    for (const onnx::NodeProto& node : graph.node()) {
      for (int slot = 0; slot < node.input_size(); ++slot) {
        if (Configures(node, slot, {})) constants.erase(node.input(slot));
      }
    }
  });
  std::vector<Weight> weights;
  for (onnx::TensorProto* tensor : std::views::values(constants)) {
    Value value = TRY(model.Read(*tensor));
    // Quantisers keep biases, scales and statistics in more bits.
    if (!value.IsFloat() || (IsQuantised(precision) && value.shape.size() < 2)) continue;
    value.data = Bytes::Own(std::string(value.data.view));
    weights.push_back({tensor, std::move(value)});
  }
  return weights;
}

/// An output that was a mismatch.
struct Suspect {
  int index;
  Value expected;
  Value given;
  /// How far any probe moved each element.
  std::vector<double> moved;
  bool reshaped = false;

  void Observe(const Datum& probed) {
    if (probed.missing || !probed.value().IsNumeric()) return;
    if (probed.value().shape != expected.shape) {
      reshaped = true;
      return;
    }
    for (size_t at = 0; at < moved.size(); ++at) {
      const Number want = expected.At(at);
      const Number got = probed.value().At(at);
      if (want == got || (std::isnan(want) && std::isnan(got))) continue;
      const auto distance = static_cast<double>(std::abs(got - want));
      moved[at] = std::isfinite(distance) ? std::max(moved[at], distance) : kInfinity;
    }
  }
};

Expected<std::vector<Suspect>> FindSuspects(const v1::Trial& trial, const v1::Rounding& rounding,
                                            const BlobStore& blobs) {
  std::vector<Suspect> suspects;
  for (int index = 0; index < trial.outputs_size(); ++index) {
    const v1::ExpectedOutput& output = trial.outputs(index);
    const auto given = std::ranges::find(rounding.outputs(), output.name(), &v1::NamedValue::name);
    if (given == rounding.outputs().end()) continue;
    Suspect suspect{index, TRY(LoadValue(output.value(), blobs)),
                    TRY(LoadValue(given->value(), blobs))};
    if (output.shape_only() || !suspect.expected.IsNumeric() || !suspect.given.IsNumeric() ||
        suspect.expected.Holds(ElementType::Kind::kComplex)) {
      return Invalid("rounding has no bearing on output '{}'", output.name());
    }
    suspect.moved.resize(suspect.expected.count());
    suspects.push_back(std::move(suspect));
  }
  return suspects;
}

/// A model also rounds what its layers pass on. That differs from probe to probe as its inputs do.
Data EvaluateRounded(const LoadedTrial& loaded, const v1::Rounding& rounding,
                     Reference& reference) {
  if (!loaded.trial.whole_model() && !rounding.between_nodes()) return loaded.Evaluate(reference);
  const auto round = std::bind_back(RoundActivation, rounding.precision());
  return Walker(loaded.model, reference).Disturbed(loaded.inputs, round).outputs;
}

Expected<> Probe(LoadedTrial& loaded, const v1::Rounding& rounding, std::vector<Suspect>& suspects,
                 Reference& reference) {
  const v1::Precision precision = rounding.precision();
  const std::vector<Value> inputs = loaded.inputs;
  const std::vector<Weight> weights = TRY(FindWeights(loaded.model, precision));
  const int probes = loaded.trial.whole_model() ? kProbesOfAModel : kProbesOfACase;
  for (int probe = 0; probe < probes; ++probe) {
    size_t salt = 0;
    for (auto [exact, rounded] : std::views::zip(inputs, loaded.inputs)) {
      if (!exact.IsFloat() || exact.optional) continue;
      rounded = Round(exact, RoundingGrid(exact, precision, false), probe, salt++);
    }
    for (const auto& [place, exact] : weights) {
      const RoundingGrid grid(exact, precision, exact.shape.size() > 2);
      *place = ToProto(Round(exact, grid, probe, salt++), place->name());
    }
    const Data outputs = EvaluateRounded(loaded, rounding, reference);
    for (Suspect& suspect : suspects) suspect.Observe(outputs[suspect.index]);
  }
  return {};
}

/// Moves each expected element towards the toolchain's, as far as rounding could have.
Expected<> Concede(const Suspect& suspect, v1::Precision precision, v1::ExpectedOutput& output,
                   const BlobStore& blobs) {
  if (suspect.reshaped) output.set_fragile("rounding changes its shape");
  const Value& expected = suspect.expected;
  if (suspect.reshaped || suspect.given.count() != expected.count()) return {};

  std::string undecided(expected.count(), '\0');
  if (!output.undecided().empty()) undecided = TRY(blobs.Read(output.undecided()));
  const double scale = LargestMagnitude(expected);
  const RoundingGrid grid(expected, precision, false);
  const Value conceded = MakeTensor(expected.type, expected.shape, [&](size_t at) -> Number {
    const Number want = expected.At(at);
    const Number given = suspect.given.At(at);
    const double moved = suspect.moved[at];
    const Number leeway = kSafety * (moved + grid.HalfStep(at));
    const bool is_wild = kSafety * moved > kWild * std::abs(want) || std::abs(given) > scale;
    if (expected.IsFloat() ? std::isinf(moved) || (is_wild && std::abs(given - want) <= leeway)
                           : moved > 0) {
      undecided[at] = 1;
      // The largest expected value sets the tolerance of all. Only in even steps does a pole really
      // cost the other elements their precision.
      return IsQuantised(precision) ? want : 0;
    }
    if (!expected.IsFloat() || !std::isfinite(want) || !std::isfinite(given)) return want;
    return std::clamp<Number>(std::clamp(given, want - leeway, want + leeway), -scale, scale);
  });
  *output.mutable_value() = TRY(StoreValue(conceded, blobs));
  if (undecided.contains('\1')) output.set_undecided(TRY(blobs.Put(undecided)));
  return {};
}

}  // namespace

Expected<v1::Derived> AllowForRounding(LoadedTrial loaded, const v1::Rounding& rounding,
                                       const DeriveContext& context) {
  v1::Trial& trial = loaded.trial;
  std::vector<Suspect> suspects = TRY(FindSuspects(trial, rounding, context.blobs));
  v1::Derived derived;
  const auto judge = [&] {
    return JudgeStoredOutputs(trial, {std::from_range, rounding.outputs()}, rounding.precision(),
                              context.blobs);
  };
  if (rounding.find_losses()) {
    *derived.mutable_judged() = TRY(judge());
    const auto losses =
        TRY(FindPrecisionLosses(loaded, rounding.precision(), derived.judged(), context));
    derived.mutable_losses()->Assign(losses.begin(), losses.end());
    if (!losses.empty() && losses[0].kind() == v1::PrecisionLoss::KIND_RANGE) return derived;
  }
  TRY(Probe(loaded, rounding, suspects, context.reference));
  for (const Suspect& suspect : suspects) {
    TRY(Concede(suspect, rounding.precision(), *trial.mutable_outputs(suspect.index),
                context.blobs));
  }
  *derived.mutable_judged() = TRY(judge());
  return derived;
}

}  // namespace opgrid
