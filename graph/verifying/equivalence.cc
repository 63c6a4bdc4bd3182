#include "graph/verifying/equivalence.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/sharding/guess_search.h"
#include "graph/sharding/sensitivity.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

using enum Likeness::Kind;

bool TellsNothing(const Value& value) {
  if (!value.IsNumeric()) return false;
  if (!value.IsFloat()) return value.count() == 0;
  return std::ranges::none_of(std::views::iota(size_t{0}, value.count()),
                              [&](size_t index) { return std::isfinite(value.At(index)); });
}

}  // namespace

Expected<std::vector<Sample>> MakeSamples(const LoadedModel& model, const Inputs& inputs, int seeds,
                                          Reference& reference) {
  Guess guess = inputs.FirstGuess();
  if (!inputs.GeneratesAny()) return std::vector<Sample>{TRY(inputs.Make(guess))};
  Walker walker(model, reference);
  const WalkSummary first = walker.Rehearse(TRY(inputs.Make(guess)));
  guess = ImproveGuess(inputs, walker, guess, first).value_or(guess);
  std::vector<Sample> samples;
  for (; std::cmp_less(guess.seed, seeds); ++guess.seed) samples.push_back(TRY(inputs.Make(guess)));
  return samples;
}

double Evaluation::NoiseOf(size_t output) {
  if (shaken_.empty()) shaken_ = walker_->Shaken(sample_).outputs;
  if (shaken_[output].missing) return INFINITY;
  return NoiseBetween(outputs_[output].value(), shaken_[output].value());
}

Likeness CompareOutput(const std::string& name, const Datum& expected, const Datum& actual,
                       const std::function<double()>& noise) {
  const auto about = [&](Likeness::Kind kind, std::string_view fact) {
    return Likeness{kind, std::format("'{}' {}", name, fact)};
  };
  if (expected.missing) {
    return about(kUnknown, "cannot be computed in the original: " + expected.missing->message);
  }
  if (actual.missing) {
    return about(actual.missing->kind == Error::Kind::kInvalid ? kDifferent : kUnknown,
                 "can no longer be computed: " + actual.missing->message);
  }
  for (const Doubts* doubts : {&expected.doubts, &actual.doubts}) {
    if (doubts->invented) return about(kUnknown, "depends on an operator without a reference");
  }
  const auto compare = [&](double slack) {
    return CompareValues(expected.value(), actual.value(), ToleranceOfEdit,
                         expected.doubts.precision > v1::PRECISION_FLOAT32, slack);
  };
  Likeness likeness = compare(0);
  if (likeness.kind == kDifferent && expected.doubts.rounded) {
    const double slack = expected.doubts.step * 1.001 + noise();
    if (std::isinf(slack)) return about(kUnknown, "changes with the least rounding error");
    likeness = compare(slack);
  }
  // Both runs draw the same random numbers, unless a change reached a random operator.
  if (likeness.kind == kDifferent && (expected.doubts.random || actual.doubts.random)) {
    return about(kUnknown, "is random");
  }
  if (likeness.kind == kDifferent) return about(kDifferent, likeness.reason);
  if (TellsNothing(expected.value())) return about(kUnknown, "holds no number on these inputs");
  return likeness;
}

Likeness CompareModels(const LoadedModel& original, const LoadedModel& edited,
                       std::span<const Sample> samples, Reference& reference) {
  const onnx::GraphProto& graph = original.proto.graph();
  if (FedInputs(graph).size() != FedInputs(edited.proto.graph()).size() ||
      graph.output_size() != edited.proto.graph().output_size()) {
    return {kDifferent, "it has another number of inputs or outputs"};
  }
  if (samples.empty() || graph.output().empty()) return {kUnknown, "there is nothing to compare"};
  Walker before(original, reference);
  Walker after(edited, reference);
  Likeness likeness;
  for (const Sample& sample : samples) {
    Evaluation expected(before, sample);
    const Data actual = after.Rehearse(sample).outputs;
    for (int at = 0; at < graph.output_size(); ++at) {
      likeness.Add(CompareOutput(graph.output(at).name(), expected.outputs()[at], actual[at],
                                 [&] { return expected.NoiseOf(at); }));
    }
    if (likeness.kind == kDifferent) break;
  }
  return likeness;
}

}  // namespace opgrid
