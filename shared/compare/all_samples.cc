#include "shared/compare/all_samples.h"

#include <algorithm>
#include <format>
#include <limits>
#include <optional>
#include <ranges>
#include <tuple>

#include "shared/compare/task_measures.h"
#include "shared/results/samples.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// How far a sample is from agreeing. One with nothing to compare is not.
double Shortfall(const v1::TaskMeasure& measure, const v1::SampleSummary& own) {
  if (IsShare(measure.kind())) return own.compared() - own.agreed();
  return own.compared() > 0 ? -own.agreed() : -std::numeric_limits<double>::infinity();
}

std::optional<double> MeasureOfAll(const v1::TaskMeasure& measure,
                                   const std::vector<v1::Result>& results) {
  Agreement sum;
  double lowest = std::numeric_limits<double>::infinity();
  for (const v1::Result& result : results) {
    if (result.samples().compared() == 0) continue;
    sum.agreed += result.samples().agreed();
    sum.compared += result.samples().compared();
    lowest = std::min(lowest, result.samples().agreed());
  }
  if (sum.compared == 0) return std::nullopt;
  return IsShare(measure.kind()) ? sum.agreed / sum.compared : lowest;
}

void ApplyMeasure(const v1::Trial& trial, const std::vector<v1::Result>& results,
                  v1::Result& merged) {
  const v1::TaskMeasure& measure = trial.measure();
  const std::optional<double> value = MeasureOfAll(measure, results);
  if (value) (*merged.mutable_measures())[WordFor(measure.kind())] = *value;
  if (!value) {
    if (!Works(merged.verdict()) || merged.checked() != v1::CHECKED_VALUES) return;
    merged.set_verdict(v1::VERDICT_INCONCLUSIVE);
    merged.set_message(std::format(
        "no sample gives anything to measure {} by; give other samples{}", WordFor(measure.kind()),
        measure.kind() == v1::TaskMeasure::KIND_DETECTIONS
            ? ", or tell the output's layout with classes=N"
            : ""));
  } else if (!(*value >= measure.bound()) && Works(merged.verdict())) {
    merged.set_verdict(v1::VERDICT_MISMATCH);
    merged.set_message(std::format("output '{}': it has {}, and the bound is {}",
                                   MeasuredOutput(trial)->name(), DescribeTaskMeasure(merged),
                                   FormatTaskMeasure(measure.kind(), measure.bound())));
  }
}

void AddErrors(const std::vector<v1::Result>& results, v1::Result& merged) {
  std::vector<double> errors;
  for (const v1::Result& result : results) {
    if (const std::optional<double> error = RelativeErrorOf(result)) errors.push_back(*error);
  }
  if (errors.empty()) return;
  std::ranges::sort(errors);
  (*merged.mutable_measures())[kErrorMeasure] = errors.back();
  (*merged.mutable_measures())[kTypicalErrorMeasure] = errors[(errors.size() - 1) / 2];
}

/// One sample that shows something is enough. Without any, the values have proved nothing.
void WeighEmptySamples(std::vector<v1::Result>& results) {
  const bool all_are_empty = std::ranges::all_of(results, [](const v1::Result& result) {
    return std::ranges::contains(result.warnings(), kZerosWouldPass);
  });
  for (v1::Result& result : results) {
    if (all_are_empty) {
      result.set_checked(v1::CHECKED_SHAPE);
    } else {
      google::protobuf::erase(*result.mutable_warnings(), kZerosWouldPass);
    }
  }
}

}  // namespace

v1::Result MergeSamples(const v1::Trial& trial, std::vector<v1::Result> results) {
  WeighEmptySamples(results);
  if (trial.sample_name().empty() && !trial.has_measure()) return std::move(results.at(0));
  const auto worst = std::ranges::max_element(results, {}, [&](const v1::Result& result) {
    return std::tuple(Severity(result.verdict()), Shortfall(trial.measure(), result.samples()),
                      RelativeErrorOf(result).value_or(0));
  });
  const auto index = static_cast<size_t>(worst - results.begin());
  v1::Result merged = *worst;
  merged.clear_kept();
  merged.clear_samples();
  for (const v1::Result& result : results) {
    merged.mutable_kept()->MergeFrom(result.kept());
    merged.set_checked(std::min(merged.checked(), result.checked()));
  }
  if (trial.has_measure()) ApplyMeasure(trial, results, merged);
  if (merged.verdict() != v1::VERDICT_MISMATCH) merged.clear_outputs();
  // A toolchain that refuses the model has met no sample.
  if (trial.sample_name().empty() || results[0].stage() != v1::STAGE_COMPARE) return merged;

  AddErrors(results, merged);
  v1::SampleSummary& summary = *merged.mutable_samples();
  summary.set_calibrated(results[0].samples().calibrated());
  summary.set_judged(results.size());
  summary.set_wrong(std::ranges::count(results, v1::VERDICT_MISMATCH, &v1::Result::verdict));
  summary.set_worst(OnOneSample(trial, index).sample_name());
  summary.set_worst_index(index);
  if (summary.wrong() > 0 && results.size() > 1) {
    merged.set_message(std::format("wrong on {} of {} samples; on '{}', {}", summary.wrong(),
                                   results.size(), summary.worst(), merged.message()));
  }
  return merged;
}

}  // namespace opgrid
