#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "graph/core/loaded_model.h"
#include "graph/reference/reference.h"
#include "graph/sharding/datum.h"
#include "graph/sharding/inputs.h"
#include "graph/sharding/walker.h"
#include "graph/verifying/likeness.h"

// Whether two models give the same values on the reference.
namespace opgrid {

/// One value for each input that must be fed, in the graph's order.
using Sample = std::vector<Value>;

/// `inputs` are the model's. The samples share their shapes, which are ones that the model runs on
/// if any are found. There is only one if nothing is generated.
Expected<std::vector<Sample>> MakeSamples(const LoadedModel& model, const Inputs& inputs, int seeds,
                                          Reference& reference);

/// A model's outputs on one sample. The walker must outlive it.
class Evaluation {
 public:
  Evaluation(Walker& walker, Sample sample)
      : walker_(&walker), sample_(std::move(sample)), outputs_(walker.Rehearse(sample_).outputs) {}

  const Data& outputs() const { return outputs_; }
  /// How far rounding alone may move an output. The first call costs another run.
  double NoiseOf(size_t output);

 private:
  Walker* walker_;
  Sample sample_;
  Data outputs_;
  Data shaken_;
};

/// Compares one output of each model. `noise` is asked only if the usual tolerance is not enough.
Likeness CompareOutput(const std::string& name, const Datum& expected, const Datum& actual,
                       const std::function<double()>& noise);

/// Inputs and outputs pair up by position.
Likeness CompareModels(const LoadedModel& original, const LoadedModel& edited,
                       std::span<const Sample> samples, Reference& reference);

}  // namespace opgrid
