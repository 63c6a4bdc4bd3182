#include <algorithm>
#include <ranges>
#include <set>

#include "graph/core/fragment_id.h"
#include "graph/deriving/derive.h"
#include "graph/deriving/variables.h"
#include "graph/sharding/traits.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Each variant is stored, and most are about as large as their case.
constexpr uint64_t kLargestVaried = uint64_t{32} << 20;

Expected<VariedCase> ReadSubject(const LoadedTrial& single_case, const DeriveContext& context) {
  const onnx::GraphProto& graph = single_case.model.proto.graph();
  std::vector<const onnx::NodeProto*> nodes;
  std::set<std::string_view> incoming;
  for (const onnx::NodeProto& node : graph.node()) {
    if (!Subgraphs(node).empty()) return Invalid("a node with subgraphs is not varied");
    nodes.push_back(&node);
  }
  for (const auto& input : graph.input()) incoming.insert(input.name());
  for (const auto& tensor : graph.initializer()) incoming.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) incoming.insert(sparse.values().name());
  std::vector<std::string_view> exposed;
  for (const auto& output : graph.output()) exposed.emplace_back(output.name());

  const Values values = single_case.Tap(incoming, context.reference);
  const auto find = [&](std::string_view name) { return &values.at(name).operand; };
  VariedCase subject{CutFragment(nodes, exposed, find, single_case.model.dialect)};
  while (subject.centre + 1 < nodes.size() && subject.node().op_type() == "DequantizeLinear") {
    ++subject.centre;
  }
  uint64_t bytes = 0;
  for (Operand& operand : subject.fragment.operands) {
    bytes += operand.value.data.view.size();
    operand.sparse = nullptr;
  }
  if (bytes > kLargestVaried) {
    return Invalid("a case with over {} of tensors is not varied", FormatSize(kLargestVaried));
  }
  return subject;
}

/// A tool may drop such a node, and so pass without supporting it.
bool DoesNothing(const Fragment& fragment, const Data& outputs) {
  if (fragment.operands.empty() || outputs.size() != 1) return false;
  const Value& input = fragment.operands[0].value;
  const Value& output = outputs[0].value();
  return input.IsTensor() && input.type == output.type && input.shape == output.shape &&
         input.data.view == output.data.view;
}

class Varier {
 public:
  Varier(const VariedCase& subject, bool does_nothing, const DeriveContext& context)
      : subject_(subject), does_nothing_(does_nothing), context_(context) {
    AddSettingVariables(subject, variables_);
    AddTensorVariables(subject, variables_);
  }

  Expected<v1::Variants> Farthest() {
    v1::Variants variants;
    std::set<std::string> trials;
    for (uint32_t variable = 0; variable < variables_.size(); ++variable) {
      // An input cannot be smaller than its kernel, for one.
      for (uint64_t back = 0; back < variables_[variable].steps; back = 2 * back + 1) {
        const std::optional<v1::Variant> variant =
            TRY(At(variable, variables_[variable].steps - back));
        if (!variant) continue;
        if (trials.insert(variant->trial()).second) *variants.add_variants() = *variant;
        break;
      }
    }
    return variants;
  }

  /// Nothing if there is no valid variant there whose passing would prove something.
  Expected<std::optional<v1::Variant>> At(uint32_t variable, uint64_t step) {
    const Variable& varied = variables_.at(variable);
    for (const Altered& change : varied.changes_at(step)) {
      const std::optional<std::string> trial = TRY(Store(change.fragment));
      if (!trial) continue;
      v1::Variant variant;
      variant.set_dial(variable);
      variant.set_step(step);
      variant.set_trial(*trial);
      variant.set_trait(Printable(varied.trait));
      variant.set_original(Printable(varied.original));
      variant.set_value(Printable(change.value));
      variant.set_along_with(change.along_with);
      return variant;
    }
    return std::nullopt;
  }

 private:
  /// Shards the variant as if it were a model, so that it is judged as any case is.
  Expected<std::optional<std::string>> Store(const Fragment& fragment) {
    // The reference lets some things through that ONNX does not.
    if (fragment.nodes.size() == 1 && !context_.reference.Infer(fragment, FragmentId(fragment))) {
      return std::nullopt;
    }
    const LoadedModel model{ToModel(fragment, &Operand::constant), fragment.dialect};
    std::vector<Value> inputs;
    for (const Operand& operand : fragment.operands) {
      if (!operand.constant) inputs.push_back(operand.value);
    }
    CaseRecorder recorder(model.proto.graph(), context_.blobs);
    const WalkSummary summary = Walker(model, context_.reference).Record(inputs, recorder);
    const v1::ShardOutcome outcome = TRY(std::move(recorder).Finish(model.proto.graph()));
    if (summary.lost > 0 || (!does_nothing_ && DoesNothing(fragment, summary.outputs))) {
      return std::nullopt;
    }
    const v1::Node& node = outcome.model().nodes(static_cast<int>(subject_.centre));
    const std::string& id = fragment.nodes.size() == 1 ? node.case_id() : node.group_case_id();
    const auto found = std::ranges::find(outcome.cases(), id, &v1::Case::id);
    if (found == outcome.cases().end() || !found->no_reference().empty() ||
        (subject_.about_values && (!found->weak().empty() || found->shape_only()))) {
      return std::nullopt;
    }
    return found->trial();
  }

  const VariedCase& subject_;
  const bool does_nothing_;
  const DeriveContext& context_;
  std::vector<Variable> variables_;
};

}  // namespace

int VariedCase::OperandAt(int slot) const {
  const Operand* operand = FindSource(fragment, node(), slot);
  return operand == nullptr ? -1 : static_cast<int>(operand - fragment.operands.data());
}

Expected<v1::Derived> Vary(const LoadedTrial& single_case, const v1::Variation& variation,
                           const DeriveContext& context) {
  VariedCase subject = TRY(ReadSubject(single_case, context));
  subject.about_values = variation.about_values();
  Varier varier(subject, DoesNothing(subject.fragment, single_case.Evaluate(context.reference)),
                context);
  v1::Derived derived;
  v1::Variants& variants = *derived.mutable_variants();
  if (variation.step() == 0) {
    variants = TRY(varier.Farthest());
  } else if (auto variant = TRY(varier.At(variation.dial(), variation.step()))) {
    *variants.add_variants() = *std::move(variant);
  }
  return derived;
}

}  // namespace opgrid
