#include "graph/commands/edit_checks.h"

#include <algorithm>
#include <ranges>

#include "graph/changes/tidy.h"
#include "graph/changes/wiring.h"
#include "graph/sharding/walker.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

std::string FormerName(const EditedModel& work, const std::string& name) {
  return work.former_names.contains(name) ? work.former_names.at(name) : name;
}

/// Gives `before` the outputs of `after`, then its inputs, as outputs. Returns a value that is new.
std::optional<std::string> MakeProbe(onnx::GraphProto& before, const EditedModel& after) {
  const Wiring wiring(before);
  std::vector<const onnx::ValueInfoProto*> wanted;
  for (const auto& output : after.model.graph().output()) wanted.push_back(&output);
  wanted.append_range(FedInputs(after.model.graph()));
  before.clear_output();
  for (const onnx::ValueInfoProto* info : wanted) {
    const std::string name = FormerName(after, info->name());
    if (!wiring.Defines(name)) return info->name();
    before.add_output()->set_name(name);
    // Both then run on the shapes that the edits have fixed.
    const auto input =
        std::ranges::find(*before.mutable_input(), name, &onnx::ValueInfoProto::name);
    if (input != before.mutable_input()->end()) *input->mutable_type() = info->type();
  }
  Prune(before);
  return std::nullopt;
}

Verification Unverified(std::string reason) {
  return {{Likeness::Kind::kUnknown, std::move(reason)}};
}

}  // namespace

Expected<Verification> VerifyEdits(onnx::ModelProto before, const EditedModel& after,
                                   const GivenInputs& given, Reference& reference) {
  if (const auto added = MakeProbe(*before.mutable_graph(), after)) {
    return Unverified(std::format("'{}' is new, so there is nothing to compare it with", *added));
  }
  const LoadedModel probe = TRY(LoadModel(std::move(before), after.data_files));
  const LoadedModel edited = TRY(LoadModel(after.model, after.data_files));
  const auto samples = given.Samples(probe, kVerificationSeeds, reference);
  if (!samples) return Unverified(samples.error().message);

  const auto& outputs = edited.proto.graph().output();
  if (outputs.empty()) return Unverified("the model has no outputs");
  Verification verification{.samples = samples->size()};
  Walker former(probe, reference);
  Walker present(edited, reference);
  for (const Sample& sample : *samples) {
    Evaluation expected(former, sample);
    Sample feed;
    for (const Datum& input : expected.outputs() | std::views::drop(outputs.size())) {
      if (input.missing) return Unverified("the original cannot run: " + input.missing->message);
      feed.push_back(input.value());
    }
    const Data actual = present.Rehearse(feed).outputs;
    for (int at = 0; at < outputs.size(); ++at) {
      verification.likeness.Add(CompareOutput(outputs[at].name(), expected.outputs()[at],
                                              actual[at], [&] { return expected.NoiseOf(at); }));
    }
    if (verification.likeness.kind == Likeness::Kind::kDifferent) break;
  }
  return verification;
}

Expected<Rehearsal> Rehearse(const onnx::ModelProto& proto, const DataFiles& data_files,
                             const GivenInputs& given, Reference& reference) {
  const LoadedModel model = TRY(LoadModel(proto, data_files));
  const auto samples = given.Samples(model, 1, reference);
  if (!samples) return Rehearsal();
  const WalkSummary summary = Walker(model, reference).Rehearse(samples->front());
  Rehearsal rehearsal{summary.obstacle, summary.lost == 0, summary.stale > 0};
  for (const Datum& output : summary.outputs) {
    if (output.missing || output.doubts.invented) rehearsal.complete = false;
    rehearsal.outputs.push_back(TypeOf(output.value()));
  }
  return rehearsal;
}

}  // namespace opgrid
