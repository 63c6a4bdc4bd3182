#include "graph/verifying/loaded_trial.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "graph/verifying/likeness.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"

namespace opgrid {

namespace {

/// A stored value does not say whether it is an optional, nor what an empty one would hold.
Value AsStored(Value value) {
  value.optional = false;
  if (!value.IsTensor()) value.type = kFloat32;
  for (Value& element : value.elements) element = AsStored(std::move(element));
  return value;
}

}  // namespace

Data LoadedTrial::Evaluate(Reference& reference) const {
  return Walker(model, reference).Rehearse(inputs).outputs;
}

Expected<> LoadedTrial::Feed(const google::protobuf::RepeatedPtrField<v1::NamedValue>& sample,
                             const BlobStore& blobs) {
  inputs.clear();
  for (const auto& [input, info] : std::views::zip(sample, FedInputs(model.proto.graph()))) {
    inputs.push_back(TRY(LoadValue(input.value(), blobs)));
    inputs.back().optional = info->type().has_optional_type();
  }
  return {};
}

Values LoadedTrial::Tap(const std::set<std::string_view>& names, Reference& reference,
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

Expected<LoadedTrial> LoadTrial(const std::string& trial, const BlobStore& blobs) {
  LoadedTrial loaded{.trial = TRY(blobs.ReadMessage<v1::Trial>(trial))};
  v1::ModelSource source;
  source.set_digest(loaded.trial.model());
  *source.mutable_external_files() = loaded.trial.external_files();
  loaded.model = TRY(LoadModel(source, blobs));
  TRY(loaded.Feed(loaded.trial.inputs(), blobs));
  return loaded;
}

Expected<std::string> StoreVerified(Draft draft, const LoadedTrial& origin,
                                    const DeriveContext& context) {
  draft.trial.set_model(TRY(context.blobs.PutMessage(std::exchange(draft.model, {}))));
  std::string digest = TRY(context.blobs.PutMessage(draft.trial));
  const LoadedTrial stored = TRY(LoadTrial(digest, context.blobs));
  if (!stored.model.defect.empty() && stored.model.defect != origin.model.defect) {
    return Invalid("it would not be valid ONNX: {}", stored.model.defect);
  }
  const Data outputs = stored.Evaluate(context.reference);
  for (const auto& [expected, actual] : std::views::zip(draft.trial.outputs(), outputs)) {
    if (actual.missing && actual.missing->kind == Error::Kind::kInvalid) {
      return Invalid("{}", actual.missing->message);
    }
    if (!expected.has_value()) continue;
    if (actual.missing || actual.doubts.invented) return Invalid("the reference cannot run it");
    if (expected.shape_only()) continue;
    const Value value = TRY(LoadValue(expected.value(), context.blobs));
    const Likeness likeness =
        CompareValues(AsStored(value), AsStored(actual.value()), ToleranceOfDerivedTrial, false,
                      expected.step() + expected.noise());
    if (likeness.kind == Likeness::Kind::kDifferent) {
      return Invalid("it would give other outputs on the reference");
    }
  }
  return digest;
}

}  // namespace opgrid
