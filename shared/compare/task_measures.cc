#include "shared/compare/task_measures.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "shared/base/text.h"
#include "shared/compare/detections.h"
#include "shared/results/verdict.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using Measure = v1::TaskMeasure;

/// The last, but for a map, whose height and width are known by being equal or by being larger.
std::optional<size_t> AxisOfClasses(const Measure& measure, std::span<const int64_t> shape) {
  if (measure.axis() >= shape.size()) return std::nullopt;
  if (measure.axis() > 0) return measure.axis();
  if (shape.size() == 4 && shape[1] > 1) {
    if (shape[2] == shape[3]) return 1;
    if (shape[1] == shape[2]) return shape[3] > 1 ? std::optional(3) : std::nullopt;
    return shape[1] < std::min(shape[2], shape[3]) ? std::optional(1) : std::nullopt;
  }
  size_t axis = shape.size() - 1;
  while (axis > 0 && shape[axis] == 1) --axis;
  return axis;
}

Agreement CompareTopClasses(const OutputPair& output, size_t axis) {
  const auto classes = static_cast<size_t>(output.shape[axis]);
  const size_t stride = *CountElements(output.shape.subspan(axis + 1));
  Agreement agreement;
  for (size_t row = 0; row < output.want.size() / classes; ++row) {
    const size_t first = (row / stride * stride * classes) + (row % stride);
    const auto top = [&](const std::vector<double>& scores) {
      return std::ranges::max(std::views::iota(size_t{0}, classes), {},
                              [&](size_t each) { return scores[first + (each * stride)]; });
    };
    ++agreement.compared;
    agreement.agreed += top(output.want) == top(output.got) ? 1 : 0;
  }
  return agreement;
}

/// One vector for each item of the batch. Those of tokens are summed, as a sentence encoder does.
std::vector<std::vector<double>> Embeddings(const OutputPair& output,
                                            const std::vector<double>& values) {
  const auto batch = static_cast<size_t>(output.shape.size() > 1 ? output.shape[0] : 1);
  const auto tokens = static_cast<size_t>(output.shape.size() == 3 ? output.shape[1] : 1);
  const size_t width = values.size() / batch / tokens;
  const bool is_masked = tokens > 1 && output.mask.size() == batch * tokens;
  std::vector embeddings(batch, std::vector<double>(width));
  for (size_t at = 0; at < values.size(); ++at) {
    if (is_masked && output.mask[at / width] == 0) continue;
    embeddings[at / width / tokens][at % width] += values[at];
  }
  return embeddings;
}

double Dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::fold_left(std::views::zip_transform(std::multiplies(), a, b), 0.0,
                                std::plus());
}

std::optional<Agreement> CompareEmbeddings(const OutputPair& output) {
  Agreement agreement{.agreed = 1};
  for (const auto& [want, got] :
       std::views::zip(Embeddings(output, output.want), Embeddings(output, output.got))) {
    if (Dot(want, want) == 0) return std::nullopt;
    const double lengths = std::sqrt(Dot(want, want) * Dot(got, got));
    agreement = {std::min(agreement.agreed, lengths > 0 ? Dot(want, got) / lengths : 0), 1};
  }
  return agreement;
}

std::optional<Agreement> CompareSignals(const OutputPair& output) {
  // What float32 itself can hold.
  constexpr double kMostDecibels = 150;
  const std::vector noise(std::from_range,
                          std::views::zip_transform(std::minus(), output.got, output.want));
  const double signal = Dot(output.want, output.want);
  if (signal == 0) return std::nullopt;
  return Agreement{std::min(10 * std::log10(signal / Dot(noise, noise)), kMostDecibels), 1};
}

}  // namespace

bool IsShare(Measure::Kind kind) {
  return kind == Measure::KIND_TOP1 || kind == Measure::KIND_DETECTIONS;
}

const v1::ExpectedOutput* MeasuredOutput(const v1::Trial& trial) {
  const auto found = std::ranges::find_if(trial.outputs(), [&](const v1::ExpectedOutput& output) {
    return trial.measure().output().empty() || trial.measure().output() == output.name();
  });
  return trial.has_measure() && found != trial.outputs().end() ? &*found : nullptr;
}

Expected<> CheckTaskMeasure(const v1::Trial& trial) {
  if (!trial.has_measure()) return {};
  const Measure& measure = trial.measure();
  if (WordFor(measure.kind()).empty() || !std::isfinite(measure.bound()))
    return Invalid("it needs a kind and a bound");
  const v1::ExpectedOutput* output = MeasuredOutput(trial);
  if (output == nullptr) {
    return Invalid("the model has no output '{}'; its outputs are {}", measure.output(),
                   Join(trial.outputs() | std::views::transform(&v1::ExpectedOutput::name)));
  }
  // Nothing of it is judged then.
  if (!output->has_value()) return {};
  const v1::Tensor& tensor = output->value().tensor();
  const ElementType* type = FindElementType(tensor.element_type());
  const bool is_real = type != nullptr && type->kind == ElementType::Kind::kFloat;
  if (!is_real || CountElements(tensor.shape()) < 2U ||
      (measure.kind() == Measure::KIND_DETECTIONS && !CanHoldDetections(tensor.shape(), measure))) {
    return Invalid("'{}' is {} {}, which has no such measure; name another output with output=NAME",
                   output->name(), type == nullptr ? "no tensor" : type->name,
                   FormatShape(tensor.shape()));
  }
  if (measure.kind() == Measure::KIND_TOP1 && !AxisOfClasses(measure, tensor.shape())) {
    return Invalid("say with axis=N which axis of {} holds the classes, counted from 0",
                   FormatShape(tensor.shape()));
  }
  return {};
}

std::optional<Agreement> TakeMeasure(const Measure& measure, const OutputPair& output) {
  switch (measure.kind()) {
    case Measure::KIND_TOP1:
      return AxisOfClasses(measure, output.shape).transform([&](size_t axis) {
        return CompareTopClasses(output, axis);
      });
    case Measure::KIND_DETECTIONS:
      return CompareDetections(output, measure);
    case Measure::KIND_COSINE:
      return CompareEmbeddings(output);
    default:
      return CompareSignals(output);
  }
}

}  // namespace opgrid
