// Shows what a part's errors come to in the outputs of its model.

#include "graph/deriving/substitution.h"

#include <map>
#include <ranges>
#include <set>

#include "shared/compare/all_samples.h"
#include "shared/compare/outputs.h"
#include "shared/models/value_blobs.h"
#include "shared/results/samples.h"

namespace opgrid {
namespace {

/// The model's outputs, with the given values in the place of its own.
Expected<Data> EvaluateWith(const LoadedTrial& loaded, const v1::SampleOutputs& values,
                            const DeriveContext& context) {
  std::map<std::string_view, Value> given;
  for (const v1::NamedValue& named : values.values())
    given[named.name()] = TRY(LoadValue(named.value(), context.blobs));
  std::set<std::string_view> unused(std::from_range, given | std::views::keys);

  Walker walker(loaded.model, context.reference, [&](const Step& step, Scope& scope) {
    for (const std::string_view name : step.exposed) {
      const auto found = given.find(name);
      if (found != given.end() && ReplaceValue(name, found->second, scope)) unused.erase(name);
    }
    return true;
  });
  Data computed = walker.Rehearse(loaded.inputs).outputs;
  if (!unused.empty()) return Invalid("the value for '{}' does not fit", *unused.begin());
  return computed;
}

}  // namespace

bool ReplaceValue(std::string_view name, const Value& value, Scope& scope) {
  Datum datum = scope.Find(name);
  const Value exact = datum.value();
  if (datum.missing || !exact.IsNumeric() || !value.IsNumeric() || value.count() != exact.count())
    return false;
  datum.operand.value =
      MakeTensor(exact.type, exact.shape, [&](size_t at) { return value.At(at); });
  scope.Set(name, std::move(datum));
  return true;
}

Expected<v1::Result> JudgeComputed(v1::Trial trial, const Data& outputs, v1::Precision precision,
                                   const BlobStore& blobs) {
  const auto expected = std::exchange(*trial.mutable_outputs(), {});
  std::vector<v1::NamedValue> named;
  std::map<std::string, std::string_view> data;
  for (const auto& [wanted, output] : std::views::zip(expected, outputs)) {
    if (output.missing && wanted.has_value()) return Invalid("{}", output.missing->message);
    if (output.missing || !output.value().IsTensor()) continue;
    *trial.add_outputs() = wanted;
    named.emplace_back().set_name(wanted.name());
    v1::Tensor& tensor = *named.back().mutable_value()->mutable_tensor();
    tensor.set_element_type(output.value().type);
    tensor.mutable_shape()->Assign(output.value().shape.begin(), output.value().shape.end());
    tensor.set_data(wanted.name());
    data[wanted.name()] = output.value().data.view;
  }
  const auto stored = [&](const std::string& digest) { return blobs.Read(digest); };
  const auto computed = [&](const std::string& name) { return std::string(data.at(name)); };
  return ToResult(TRY(CompareOutputs(trial, stored, named, computed, precision)).difference);
}

Expected<v1::Derived> Substitute(LoadedTrial whole_model, const v1::Substitution& substitution,
                                 const DeriveContext& context) {
  const v1::Trial& trial = whole_model.trial;
  if (std::cmp_not_equal(substitution.samples_size(), CountJudged(trial)))
    return Invalid("the part has not run on every sample");
  std::vector<v1::Result> results;
  for (const v1::SampleOutputs& values : substitution.samples()) {
    const v1::Trial one = OnOneSample(trial, results.size());
    TRY(whole_model.Feed(one.inputs(), context.blobs));
    results.push_back(TRY(JudgeComputed(one, TRY(EvaluateWith(whole_model, values, context)),
                                        substitution.precision(), context.blobs)));
  }
  v1::Derived derived;
  *derived.mutable_judged() = MergeSamples(trial, std::move(results));
  return derived;
}

}  // namespace opgrid
