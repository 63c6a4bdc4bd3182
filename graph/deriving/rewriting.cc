#include "graph/deriving/rewriting.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "graph/deriving/derive.h"
#include "graph/rewrites/apply.h"
#include "graph/rewrites/registry.h"
#include "graph/sharding/generated.h"
#include "graph/sharding/shard_model.h"
#include "graph/verifying/equivalence.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_blobs.h"

namespace opgrid {
namespace {

constexpr size_t kMostSettings = 8;
constexpr size_t kMostSamplesForRanges = 16;

v1::ShardJob JobFor(const v1::Trial& trial) {
  v1::ShardJob job;
  job.mutable_source()->set_digest(trial.model());
  *job.mutable_source()->mutable_external_files() = trial.external_files();
  return job;
}

std::vector<std::string> InterfaceOf(const onnx::GraphProto& graph) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) names.push_back(input->name());
  for (const onnx::ValueInfoProto& output : graph.output()) names.push_back(output.name());
  return names;
}

/// Gives why the reference cannot tell, or nothing if the two agree.
Expected<std::string> CheckSame(const LoadedTrial& before, const LoadedModel& after,
                                Reference& reference) {
  if (!after.defect.empty() && after.defect != before.model.defect) {
    return Invalid("it would not be valid ONNX: {}", after.defect);
  }
  if (InterfaceOf(before.model.proto.graph()) != InterfaceOf(after.proto.graph())) {
    return Invalid("it would have other inputs or outputs");
  }
  const auto likeness = CompareModels(before.model, after, {&before.inputs, 1}, reference);
  if (likeness.kind == Likeness::Kind::kDifferent) {
    return Invalid("on the reference, the output {}", likeness.reason);
  }
  return likeness.reason;
}

/// Real data keeps its range and its spread, as a quantised toolchain needs.
Value Shuffled(const Value& tensor, uint64_t seed) {
  std::vector<size_t> order(tensor.count());
  std::ranges::iota(order, 0);
  Dice dice(seed);
  for (size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1],
              order[static_cast<size_t>(dice.Between(0, static_cast<double>(left)))]);
  }
  return MakeTensor(tensor.type, tensor.shape, [&](size_t at) { return tensor.At(order[at]); });
}

/// A Cast at a case's edge is one that the model can do without, once its neighbours are rewritten.
void CallEdgeCastsGlue(const onnx::GraphProto& before, const onnx::GraphProto& after,
                       v1::Trial& trial) {
  if (std::ranges::contains(before.node(), "Cast", &onnx::NodeProto::op_type)) return;
  const std::vector<std::string> edges = InterfaceOf(after);
  for (const onnx::NodeProto& node : after.node()) {
    if (StandardOp(node) == "Cast" && (std::ranges::contains(edges, node.input(0)) ||
                                       std::ranges::contains(edges, node.output(0)))) {
      trial.add_glue(node.name());
    }
  }
}

/// `widen-scalars` changes the shape of an input, and not its data.
void WidenScalarInputs(const onnx::GraphProto& graph, v1::Trial& trial) {
  const auto widen = [&](auto& owner) {
    for (auto&& [input, declared] : std::views::zip(*owner.mutable_inputs(), FedInputs(graph))) {
      if (input.value().has_tensor() && input.value().tensor().shape().empty() &&
          declared->type().tensor_type().shape().dim_size() == 1) {
        input.mutable_value()->mutable_tensor()->add_shape(1);
      }
    }
  };
  widen(trial);
  std::ranges::for_each(*trial.mutable_more_samples(), widen);
  std::ranges::for_each(*trial.mutable_calibration(), widen);
}

/// The user's samples take the place of other seeds, and the toolchain has met them all already.
Expected<v1::Derived> CheckOnSamples(LoadedTrial original, const std::string& rewritten,
                                     const DeriveContext& context) {
  const LoadedTrial changed = TRY(LoadTrial(rewritten, context.blobs));
  std::string doubt = TRY(CheckSame(original, changed.model, context.reference));
  for (const v1::Sample& sample : original.trial.more_samples()) {
    if (!doubt.empty()) break;
    TRY(original.Feed(sample.inputs(), context.blobs));
    doubt = TRY(WithContext(sample.name(), CheckSame(original, changed.model, context.reference)));
  }
  v1::Rewritten found;
  found.set_doubt(Printable(doubt));
  v1::Derived derived;
  derived.set_trial(rewritten);
  derived.set_rewritten(TRY(context.blobs.PutMessage(found)));
  return derived;
}

/// The digest of the same trial within the limits.
Expected<std::string> StoreLowered(const LoadedTrial& loaded, const v1::Conversion& limits,
                                   const DeriveContext& context) {
  Draft draft = TRY(ConvertDraft(loaded, limits));
  // The user gets these nodes too, so it matters where they run.
  *draft.trial.mutable_glue() = loaded.trial.glue();
  draft.trial.set_model(TRY(context.blobs.PutMessage(draft.model)));
  const LoadedModel stored = TRY(LoadModel(JobFor(draft.trial).source(), context.blobs));
  TRY(CheckSame(loaded, stored, context.reference));
  return context.blobs.PutMessage(draft.trial);
}

Expected<> NoteLowered(const LoadedTrial& loaded, const v1::Rewriting& rewriting,
                       const DeriveContext& context, v1::Rewritten& rewritten) {
  v1::Conversion limits;
  limits.set_highest_opset(rewriting.highest_opset());
  limits.set_highest_ir(rewriting.highest_ir());
  if (IsWithin(loaded, limits)) return {};
  const Expected<std::string> lowered = StoreLowered(loaded, limits, context);
  if (!lowered && lowered.error().kind != Error::Kind::kInvalid) TRY(lowered);
  lowered ? rewritten.set_lowered(*lowered)
          : rewritten.set_why_not_lowered(Printable(lowered.error().message));
  return {};
}

bool Approximates(const v1::RewriteStep& step) {
  return FindRewrite(step.rewrite())->scope == RewriteScope::kApproximation;
}

}  // namespace

v1::ShardJob JobOnOwnInputs(const v1::Trial& trial) {
  v1::ShardJob job = JobFor(trial);
  for (const v1::NamedValue& input : trial.inputs()) {
    if (!input.value().has_tensor()) continue;
    v1::InputOption& option = *job.add_options();
    option.set_name(input.name());
    *option.mutable_tensor() = input.value().tensor();
  }
  return job;
}

Expected<v1::ShardOutcome> ShardAgain(const v1::ShardJob& job, const DeriveContext& context) {
  v1::ShardOutcome outcome = TRY(ShardModel(job, context.blobs, context.reference));
  const std::string cause = outcome.bad_options() + outcome.model().unusable();
  if (!cause.empty()) return Invalid("{}", cause);
  return outcome;
}

Expected<v1::Derived> DeriveRewritten(const LoadedTrial& loaded, const v1::Rewriting& rewriting,
                                      const DeriveContext& context) {
  RewriteState state{.model = loaded.model, .pinned = {std::from_range, rewriting.pinned()}};
  for (const auto& [named, value] : std::views::zip(loaded.trial.inputs(), loaded.inputs)) {
    state.inputs[named.name()] = value;
  }
  state.has_real_inputs = !loaded.trial.generated_inputs();
  state.for_each_sample = [&](const SampleVisitor& visit) -> Expected<> {
    LoadedTrial other{.model = loaded.model};
    for (const v1::Sample& sample :
         loaded.trial.calibration() | std::views::take(kMostSamplesForRanges)) {
      TRY(other.Feed(sample.inputs(), context.blobs));
      visit(other.inputs);
    }
    if (loaded.trial.calibration().empty()) visit(loaded.inputs);
    return {};
  };
  const int64_t opset = loaded.model.dialect.Opset();
  const bool is_raised = opset != 0 && std::cmp_less(opset, rewriting.lowest_opset());
  if (is_raised) TRY(MoveToOpset(state, rewriting.lowest_opset()));
  v1::Rewritten rewritten;
  for (const v1::RewriteStep& step : rewriting.steps()) {
    *rewritten.add_applied() = TRY(ApplyRewrite(step, state, context.reference));
  }
  v1::Trial trial = loaded.trial;
  const bool is_changed = is_raised || !rewriting.steps().empty();
  if (is_changed) trial.set_model(TRY(context.blobs.PutMessage(state.model.proto)));
  WidenScalarInputs(state.model.proto.graph(), trial);
  if (!trial.whole_model())
    CallEdgeCastsGlue(loaded.model.proto.graph(), state.model.proto.graph(), trial);
  v1::Derived derived;
  derived.set_trial(TRY(context.blobs.PutMessage(trial)));

  const LoadedTrial stored = TRY(LoadTrial(derived.trial(), context.blobs));
  // The toolchain's outputs are still held to the original's, which bounds an approximation.
  if (is_changed && std::ranges::none_of(rewriting.steps(), Approximates)) {
    TRY(CheckSame(loaded, stored.model, context.reference));
  }
  TRY(NoteLowered(stored, rewriting, context, rewritten));
  v1::ShardJob job = JobOnOwnInputs(trial);
  job.set_cases_only(true);
  v1::ShardOutcome outcome = TRY(ShardAgain(job, context));
  outcome.mutable_model()->set_trial(derived.trial());
  *rewritten.mutable_plan()->add_models() = outcome.model();
  *rewritten.mutable_plan()->mutable_cases() = outcome.cases();
  derived.set_rewritten(TRY(context.blobs.PutMessage(rewritten)));
  return derived;
}

Expected<v1::Derived> DeriveReseeded(const LoadedTrial& original, const v1::Reseeding& reseeding,
                                     const DeriveContext& context) {
  if (!original.trial.sample_name().empty())
    return CheckOnSamples(original, reseeding.rewritten(), context);
  const BlobStore& blobs = context.blobs;
  v1::ShardJob job = JobFor(original.trial);
  job.set_seed(reseeding.seed());
  job.set_max_error(original.trial.max_error());
  job.set_optimise(original.trial.optimise());
  job.set_models_only(true);
  *job.mutable_options() = reseeding.options();
  for (v1::InputOption& option : *job.mutable_options()) {
    if (reseeding.seed() == 0 || !(option.has_tensor() || option.has_onnx_message())) continue;
    for (const auto& [named, value] : std::views::zip(original.trial.inputs(), original.inputs)) {
      if (named.name() != option.name() || !value.IsFloat() || value.optional) continue;
      // A few numbers are settings, such as a speed and a level of noise, each in its place.
      if (value.shape.size() <= 1 && value.count() <= kMostSettings) continue;
      *option.mutable_tensor() = TRY(StoreValue(Shuffled(value, reseeding.seed()), blobs)).tensor();
    }
  }
  const std::string digest = TRY(ShardAgain(job, context)).model().trial();
  const LoadedTrial reseeded = TRY(LoadTrial(digest, blobs));
  const LoadedTrial changed = TRY(LoadTrial(reseeding.rewritten(), blobs));

  v1::Rewritten found;
  found.set_doubt(Printable(TRY(CheckSame(reseeded, changed.model, context.reference))));
  v1::Trial trial = reseeded.trial;
  trial.set_model(changed.trial.model());
  *trial.mutable_external_files() = changed.trial.external_files();
  WidenScalarInputs(changed.model.proto.graph(), trial);
  v1::Derived derived;
  derived.set_trial(TRY(blobs.PutMessage(trial)));
  derived.set_rewritten(TRY(blobs.PutMessage(found)));
  return derived;
}

}  // namespace opgrid
