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

/// From here on a value more likely masks others than sets their scale.
constexpr double kMaskMagnitude = 1e4;

/// The largest magnitude that is no mask. If there is none, the smallest.
double ScaleOf(const std::vector<double>& numbers) {
  double largest = 0;
  double smallest_mask = 0;
  for (const double number : numbers) {
    const double size = std::abs(number);
    if (size < kMaskMagnitude) {
      largest = std::max(largest, size);
    } else if (std::isfinite(size) && (smallest_mask == 0 || size < smallest_mask)) {
      smallest_mask = size;
    }
  }
  return largest > 0 ? largest : std::min(smallest_mask, kMaskMagnitude);
}

/// `slack` is added to the usual tolerance.
Likeness CompareNumbers(const Value& expected, const Value& actual, bool half, double slack) {
  const std::vector<double> wanted = Numbers(expected);
  const double relative = expected.IsFloat() ? (half ? 1e-2 : 1e-3) : 0;
  const double absolute = slack + relative / 10 * ScaleOf(wanted);
  Likeness likeness{kWithinRounding};
  for (const auto [a, b] : std::views::zip(wanted, Numbers(actual))) {
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    const double error = std::abs(a - b);
    if (!std::isfinite(error) || error > absolute + relative * std::abs(a)) {
      return {kDifferent, std::format("holds {:.7g} in place of {:.7g}", b, a)};
    }
    likeness.largest_error = std::max(likeness.largest_error, error);
  }
  // Doubles hide a difference in the last bits of a 64-bit integer.
  if (!expected.IsFloat() && likeness.largest_error == 0) return {kDifferent, "has other values"};
  return likeness;
}

Likeness CompareValues(const Value& expected, const Value& actual, const Doubts& doubts,
                       double slack) {
  const auto form = [](const Value& value) {
    return value.absent ? "absent" : DescribeType(value) + " " + DescribeShape(value);
  };
  if (form(expected) != form(actual)) {
    return {kDifferent, std::format("is {} in place of {}", form(actual), form(expected))};
  }
  Likeness likeness;
  for (const auto& [a, b] : std::views::zip(expected.elements, actual.elements)) {
    likeness.Add(CompareValues(a, b, doubts, slack));
  }
  if (!expected.IsTensor() || expected.data.view == actual.data.view) return likeness;
  if (!expected.IsNumeric()) return {kDifferent, "holds other strings"};
  const bool half = expected.element().bits <= 16 || doubts.precision > v1::PRECISION_FLOAT32;
  return CompareNumbers(expected, actual, half, slack);
}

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

void Likeness::Add(const Likeness& other) {
  largest_error = std::max(largest_error, other.largest_error);
  if (other.kind <= kind) return;
  kind = other.kind;
  reason = other.reason;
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
    if (doubts->random) return about(kUnknown, "is random");
  }
  Likeness likeness = CompareValues(expected.value(), actual.value(), expected.doubts, 0);
  if (likeness.kind == kDifferent && expected.doubts.rounded) {
    const double slack = expected.doubts.step * 1.001 + noise();
    if (std::isinf(slack)) return about(kUnknown, "changes with the least rounding error");
    likeness = CompareValues(expected.value(), actual.value(), expected.doubts, slack);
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
