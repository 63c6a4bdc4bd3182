#include "graph/verifying/loaded_trial.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/sharding/sensitivity.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"

namespace opgrid {
namespace {

/// Both come from the reference, so only another kernel's order of summing may set them apart.
bool Agree(const Value& expected, const Value& actual, double slack) {
  if (expected.absent || actual.absent) return expected.absent == actual.absent;
  if (!expected.IsTensor() || !actual.IsTensor()) {
    return expected.kind == actual.kind &&
           std::ranges::equal(expected.elements, actual.elements,
                              [&](const Value& a, const Value& b) { return Agree(a, b, slack); });
  }
  if (expected.type != actual.type || expected.shape != actual.shape) return false;
  if (expected.data.view == actual.data.view) return true;
  if (!expected.IsNumeric()) return false;
  const double relative = expected.element().bits > 16 ? 1e-5 : 2e-3;
  const double allowed = slack + (expected.IsFloat() ? relative * LargestMagnitude(expected) : 0);
  return std::ranges::equal(Numbers(expected), Numbers(actual), [&](double a, double b) {
    return a == b || std::abs(a - b) <= allowed || (std::isnan(a) && std::isnan(b));
  });
}

}  // namespace

Data Specimen::Evaluate(Reference& reference) const {
  return Walker(model, reference).Rehearse(inputs).outputs;
}

Values Specimen::Tap(const std::set<std::string_view>& names, Reference& reference,
                     WalkSummary (Walker::*walk)(const std::vector<Value>&)) const {
  Values values;
  Walker walker(model, reference, [&](const Step& step, Scope& scope) {
    for (const auto* touched : {&step.reads, &step.exposed}) {
      for (const std::string_view name : *touched) {
        if (names.contains(name)) values.try_emplace(name, scope.Find(name));
      }
    }
    return values.size() < names.size();
  });
  (walker.*walk)(inputs);
  return values;
}

Expected<Specimen> LoadSpecimen(const std::string& trial, const BlobStore& blobs) {
  Specimen specimen{.trial = TRY(blobs.ReadMessage<v1::Trial>(trial))};
  v1::ModelSource source;
  source.set_digest(specimen.trial.model());
  *source.mutable_external_files() = specimen.trial.external_files();
  specimen.model = TRY(LoadModel(source, blobs));
  const auto declared = FedInputs(specimen.model.proto.graph());
  for (const auto& [input, info] : std::views::zip(specimen.trial.inputs(), declared)) {
    specimen.inputs.push_back(TRY(LoadValue(input.value(), blobs)));
    specimen.inputs.back().optional = info->type().has_optional_type();
  }
  return specimen;
}

Expected<std::string> StoreVerified(Draft draft, const Specimen& origin, const Workshop& workshop) {
  draft.trial.set_model(TRY(workshop.blobs.PutMessage(std::exchange(draft.model, {}))));
  std::string digest = TRY(workshop.blobs.PutMessage(draft.trial));
  const Specimen stored = TRY(LoadSpecimen(digest, workshop.blobs));
  if (!stored.model.defect.empty() && stored.model.defect != origin.model.defect) {
    return Invalid("it would not be valid ONNX: {}", stored.model.defect);
  }
  const Data outputs = stored.Evaluate(workshop.reference);
  for (const auto& [expected, actual] : std::views::zip(draft.trial.outputs(), outputs)) {
    if (actual.missing && actual.missing->kind == Error::Kind::kInvalid) {
      return Invalid("{}", actual.missing->message);
    }
    if (!expected.has_value()) continue;
    if (actual.missing || actual.doubts.invented) return Invalid("the reference cannot run it");
    if (expected.shape_only()) continue;
    const Value value = TRY(LoadValue(expected.value(), workshop.blobs));
    if (!Agree(value, actual.value(), expected.step() + expected.noise())) {
      return Invalid("it would give other outputs on the reference");
    }
  }
  return digest;
}

}  // namespace opgrid
