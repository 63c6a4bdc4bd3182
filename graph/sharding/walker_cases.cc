// The part of the walk that turns a visit into a case.
#include <algorithm>

#include "graph/core/fragment_id.h"
#include "graph/core/operators.h"
#include "graph/reference/known_faults.h"
#include "graph/sharding/doubts.h"
#include "graph/sharding/quantised_group.h"
#include "graph/sharding/walker.h"
#include "shared/models/limits.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

std::vector<Value> ValuesOf(const Data& data) {
  std::vector<Value> values;
  values.reserve(data.size());
  for (const Datum& datum : data) values.push_back(datum.value());
  return values;
}

/// The largest among the floats that it is fed and that it gives.
double MagnitudeOf(const Fragment& fragment, const Data& outputs) {
  double largest = 0;
  const auto add = [&](const Value& value) {
    if (value.IsFloat()) largest = std::max(largest, LargestMagnitude(value));
  };
  for (const Operand& operand : fragment.operands) {
    if (!operand.constant) add(operand.value);
  }
  for (const Datum& output : outputs) {
    if (!output.missing) add(output.value());
  }
  return largest;
}

/// A graph output must have a type and a rank. The first input's are the likeliest.
void CompleteType(onnx::TypeProto& type, const Fragment& fragment) {
  if (type.value_case() != onnx::TypeProto::VALUE_NOT_SET && !type.has_tensor_type()) return;
  const Value like = fragment.operands.empty() ? Value() : fragment.operands[0].value;
  auto& tensor = *type.mutable_tensor_type();
  if (tensor.elem_type() == 0) tensor.set_elem_type(like.type);
  if (!tensor.has_shape()) {
    tensor.mutable_shape();
    for (size_t axis = 0; axis < like.shape.size(); ++axis) tensor.mutable_shape()->add_dim();
  }
  for (auto& size : *tensor.mutable_shape()->mutable_dim()) {
    if (!size.has_dim_value() || size.dim_value() < 0) size.Clear();
  }
}

}  // namespace

void Walker::StandIn(Visit& visit, std::string_view cause) {
  const Step& step = visit.step;
  const std::string remark = std::format("{} has no reference: {}", Describe(*step.node), cause);
  if (recorder_ != nullptr && !recorder_->HasCase(visit.id)) summary_.remarks.push_back(remark);
  Doubts doubts = InheritedDoubts(step, visit.scope);
  doubts.invented = NewDoubt(visit.moment, std::string(cause));

  visit.types = reference_.Infer(visit.fragment, visit.id).value_or(visit.types);
  visit.types.resize(step.exposed.size());
  const auto& recorded = visit.scope.schedule().recorded;
  for (size_t at = 0; at < step.exposed.size(); ++at) {
    onnx::TypeProto& type = visit.types[at];
    const auto declared = recorded.find(step.exposed[at]);
    if (!FixedTensorType(type) && declared != recorded.end())
      type = WithKnownSizes(*declared->second);
    const std::optional<Value> blank = FixedTensorType(type);
    Datum& output = visit.outputs.emplace_back(Datum{.doubts = doubts});
    if (blank && CheckTensorSize(blank->type, blank->shape, limits::kActivationBytes)) {
      // Floats that Log and Div can take, and integers that any table has a row for.
      const Interval interval = blank->IsFloat() ? Interval{0.1, 1} : Interval{0, 0};
      output.operand.value =
          GenerateTensor(blank->type, blank->shape, interval, (visit.moment << 16) + at);
    } else {
      output.missing = Unavailable("{} has no reference, and the shape of its output is unknown",
                                   Describe(*step.node))
                           .error();
    }
    CompleteType(type, visit.fragment);
  }
}

onnx::TypeProto Walker::WithKnownSizes(onnx::TypeProto type) const {
  if (!type.tensor_type().has_shape()) return type;
  for (auto& size : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
    const auto known = named_sizes_.find(size.dim_param());
    if (known != named_sizes_.end()) size.set_dim_value(known->second);
  }
  return type;
}

void Walker::AddNearness(const Visit& visit, Margin margin, Data& outputs) {
  std::vector<Nearness> found =
      FindNearness(visit.fragment, visit.id, ValuesOf(outputs), margin, reference_);
  for (size_t at = 0; at < found.size(); ++at) {
    if (!found[at]) continue;
    Doubts& doubts = outputs[at].doubts;
    doubts.undecided = doubts.fragile ? Bytes() : Bytes::Own(std::move(found[at].undecided));
    doubts.shape = doubts.shape || found[at].throughout;
    doubts.fragile = NewDoubt(visit.moment, std::format("a near tie or threshold in {} decides it",
                                                        visit.step.node->op_type()));
  }
}

void Walker::RecordCase(Visit& visit) {
  const onnx::NodeProto& node = *visit.step.node;
  const double magnitude = MagnitudeOf(visit.fragment, visit.outputs);
  const bool is_twin = recorder_->HasCase(visit.id);
  if (is_twin) recorder_->Assign(node, visit.id);
  if (is_twin && !recorder_->WantsTwin(visit.id, magnitude)) return;

  // A case is given its inputs, so only the doubts that arose inside the node apply.
  Data outputs = visit.outputs;
  for (Datum& output : outputs) {
    output.doubts = DoubtsAfter(output.doubts, visit.moment - 1);
    if (visit.interpreted) continue;
    output.doubts.shape = false;
    if (!Quantises(node) || node.op_type() == "DequantizeLinear") output.doubts.step = 0;
  }
  std::vector<double> noise;
  if (!visit.interpreted && visit.types.empty()) {
    AddNearness(visit, CaseMargin(visit.fragment), outputs);
    noise = MeasureNoise(visit.fragment, visit.id, ValuesOf(outputs), reference_);
  }
  noise.resize(outputs.size());

  CaseDraft draft{.fragment = visit.fragment,
                  .id = visit.id,
                  .precision = visit.demands.precision,
                  .second_opinion_fault = std::string(visit.demands.second_opinion_fault)};
  for (size_t at = 0; at < outputs.size(); ++at) {
    draft.outputs.push_back(
        {outputs[at], visit.types.empty() ? onnx::TypeProto() : visit.types[at], noise[at]});
  }
  draft.magnitude = magnitude;
  if (is_twin) return recorder_->AddTwin(node, draft);
  const Expected<> added = recorder_->AddCase(draft);
  added ? recorder_->Assign(node, visit.id) : recorder_->Skip(node, added.error().message);
}

void Walker::RecordGroup(const Visit& visit, const QuantisedGroup& group) {
  if (recorder_->HasGroup(*group.centre)) return;
  const auto find = [&](std::string_view name) { return &group.operands.at(name); };
  const Fragment fragment = CutFragment(group.nodes, visit.step.exposed, find, model_.dialect);
  const std::string id = FragmentId(fragment);
  if (!recorder_->HasCase(id)) {
    Datum output{{visit.outputs[0].value()}};
    output.doubts = DoubtsAfter(visit.outputs[0].doubts, group.moment - 1);
    const CaseDraft draft{.fragment = fragment,
                          .id = id,
                          .outputs = {{output}},
                          .centre = static_cast<size_t>(
                              std::ranges::find(group.nodes, group.centre) - group.nodes.begin()),
                          .second_opinion_fault = std::string(group.second_opinion_fault)};
    if (!recorder_->AddCase(draft)) return;
  }
  recorder_->AssignGroup(*group.centre, id);
}

}  // namespace opgrid
