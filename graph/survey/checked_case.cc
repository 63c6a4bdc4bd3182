#include "graph/survey/checked_case.h"

#include <algorithm>
#include <ranges>

#include "graph/core/fragment_id.h"
#include "graph/core/validity.h"
#include "graph/sharding/walker.h"
#include "graph/survey/sketch.h"
#include "shared/base/text.h"
#include "shared/results/shortage.h"

namespace opgrid {
namespace {

/// A larger value would only show that float16 is narrow.
constexpr double kLargestOutput = 60'000;
/// Of the largest value. Fused nodes are as free to use Winograd's method as a Conv is.
constexpr double kAllowanceForFusion = 1e-3;

Expected<> CheckOutput(const Datum& output, const onnx::TypeProto& inferred) {
  if (output.missing) return Invalid("{}", output.missing->message);
  const Doubts& doubts = output.doubts;
  if (doubts.fragile && (doubts.undecided.view.empty() || doubts.shape) && !doubts.random)
    return Invalid("{}", *doubts.fragile.cause);
  const Value& value = output.value();
  if (value.IsFloat() && (!IsFinite(value) || LargestMagnitude(value) > kLargestOutput))
    return Invalid("its output does not fit float16");
  const std::optional<Value> promised = FixedTensorType(inferred);
  if (promised && promised->shape != value.shape)
    return Invalid("ONNX and the reference disagree about its output's shape");
  return {};
}

Expected<v1::Case> StoreGroup(const Fragment& fragment, const WalkSummary& summary,
                              const Data& shaken, const BlobStore& blobs) {
  CaseDraft draft{.fragment = fragment,
                  .precision = summary.demands.precision,
                  .second_opinion_fault = std::string(summary.demands.second_opinion_fault)};
  for (const auto& [plain, moved] : std::views::zip(summary.outputs, shaken)) {
    const Value& value = plain.value();
    const bool is_rounded = value.IsFloat() && plain.doubts.rounded && !plain.doubts.random;
    draft.outputs.push_back({.datum = plain,
                             .noise = is_rounded
                                          ? std::max(NoiseBetween(value, moved.value()),
                                                     kAllowanceForFusion * LargestMagnitude(value))
                                          : 0});
  }
  v1::Case one = TRY(WriteCase(draft, blobs));
  // The others describe only the first node.
  google::protobuf::erase_if(*one.mutable_traits(), [](const v1::Trait& trait) {
    return trait.name() != "opset" && trait.name() != "producer";
  });
  v1::Trait& nodes = *one.add_traits();
  nodes.set_name("nodes");
  nodes.set_value(Join(std::views::transform(fragment.nodes, &onnx::NodeProto::op_type)));
  return one;
}

}  // namespace

Expected<> CheckValidity(const Fragment& fragment, Reference& reference) {
  if (const Expected<> verified = VerifyNodes(fragment); !verified)
    return Invalid("{}", verified.error().message);
  const auto types = reference.Infer(fragment, FragmentId(fragment));
  if (!types) return Invalid("{}", types.error().message);
  for (const onnx::TypeProto& type : *types) {
    const std::optional<Value> output = FixedTensorType(type);
    if (output && CountElements(output->shape) > kMostSurveyElements)
      return Invalid("its output is too large");
  }
  return {};
}

Expected<v1::Case> StoreCheckedCase(const Fragment& fragment, bool may_be_weak,
                                    Reference& reference, const BlobStore& blobs) {
  const LoadedModel model{ToModel(fragment, &Operand::constant), fragment.dialect};
  std::vector<Value> inputs;
  for (const Operand& operand : fragment.operands) {
    if (!operand.constant) inputs.push_back(operand.value);
  }
  Walker walker(model, reference);
  CaseRecorder recorder(model.proto.graph(), blobs);
  WalkSummary summary = walker.Record(inputs, recorder);
  const v1::ShardOutcome outcome = TRY(std::move(recorder).Finish(model.proto.graph()));

  for (const v1::Case& each : outcome.cases()) {
    // To drop it would make the survey smaller without a word.
    if (SpeaksOfShortage(each.no_reference())) return Failed("{}", each.no_reference());
    if (!each.no_reference().empty()) return Invalid("{}", each.no_reference());
  }
  const auto alone =
      std::ranges::find(outcome.cases(), outcome.model().nodes(0).case_id(), &v1::Case::id);
  const bool is_group = fragment.nodes.size() > 1;
  const auto types = TRY(reference.Infer(fragment, FragmentId(fragment)));
  for (auto&& [output, type] : std::views::zip(summary.outputs, types))
    TRY(CheckOutput(output, type));
  if (!is_group && alone == outcome.cases().end()) return Invalid("it has no input to feed");

  v1::Case one =
      is_group ? TRY(StoreGroup(fragment, summary, walker.Shaken(inputs).outputs, blobs)) : *alone;
  if (!one.weak().empty() && !may_be_weak) return Invalid("{}", one.weak());
  return one;
}

}  // namespace opgrid
