#include "shared/results/samples.h"

#include <cmath>
#include <format>
#include <vector>

#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/verdict.h"

namespace opgrid {

v1::Trial OnOneSample(const v1::Trial& trial, size_t index) {
  v1::Trial one = trial;
  one.clear_more_samples();
  if (index == 0 || index >= CountJudged(trial)) return one;
  const v1::Sample& sample = trial.more_samples(static_cast<int>(index - 1));
  one.set_sample_name(sample.name());
  *one.mutable_inputs() = sample.inputs();
  *one.mutable_outputs() = sample.outputs();
  return one;
}

v1::Trial OnWorstSample(const v1::Trial& trial, const v1::Result& result) {
  v1::Trial one = OnOneSample(trial, result.samples().worst_index());
  one.clear_measure();
  return one;
}

std::string FormatTaskMeasure(v1::TaskMeasure::Kind kind, double value) {
  // Rounded down, so that a value under its bound never reads as the bound.
  const auto down = [&](double parts) { return std::floor((value * parts) + 1e-9) / parts; };
  if (kind == v1::TaskMeasure::KIND_SNR_DB) return std::format("{:g} dB", down(10));
  if (kind == v1::TaskMeasure::KIND_COSINE) return std::format("{:g}", down(1e4));
  return std::format("{:g}%", 100 * down(1e3));
}

std::string DescribeTaskMeasure(const v1::Result& result) {
  for (const auto& [kind, words] :
       {std::pair(v1::TaskMeasure::KIND_TOP1, "the same top class for "),
        std::pair(v1::TaskMeasure::KIND_DETECTIONS, "the same detections for "),
        std::pair(v1::TaskMeasure::KIND_COSINE, "a cosine of "),
        std::pair(v1::TaskMeasure::KIND_SNR_DB, "a signal-to-noise ratio of ")}) {
    const auto found = result.measures().find(WordFor(kind));
    if (found != result.measures().end()) return words + FormatTaskMeasure(kind, found->second);
  }
  return "";
}

std::string DescribeSamples(const v1::Result& result) {
  const v1::SampleSummary& samples = result.samples();
  if (samples.judged() == 0) return "";
  std::vector<std::string> facts = {"judged on " + Count(samples.judged(), "sample")};
  if (samples.calibrated() > 0)
    facts[0] += std::format(", and calibrated on {}", Count(samples.calibrated(), "other"));
  const auto typical = result.measures().find(kTypicalErrorMeasure);
  if (const auto worst = RelativeErrorOf(result); worst && typical != result.measures().end()) {
    facts.push_back(std::format("the error is typically {}, and at most {}",
                                FormatShare(typical->second), FormatShare(*worst)));
  }
  if (std::string measure = DescribeTaskMeasure(result); !measure.empty())
    facts.push_back(std::move(measure));
  if (samples.judged() > 1) facts.push_back(std::format("the worst is '{}'", samples.worst()));
  return Join(facts, "; ");
}

}  // namespace opgrid
