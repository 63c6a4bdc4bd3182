#include "graph/rewrites/facts.h"

#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/changes/types.h"
#include "graph/core/fragment_id.h"
#include "graph/reference/equivalents.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"

namespace opgrid {
namespace {

/// Inference reads shapes, axes and scales. Anything longer is a weight.
constexpr size_t kLongestSetting = 64;
/// A constant is not computed if it has more elements than this and than its operands.
constexpr size_t kMostNewElements = size_t{1} << 22;

Fact ConstantFact(Value value) { return {.type = TypeOf(value), .constant = std::move(value)}; }

/// Exporters write -1 or 0 for an open size.
onnx::TypeProto WithOpenSizes(onnx::TypeProto type) {
  if (!type.tensor_type().has_shape()) return type;
  for (auto& size : *type.mutable_tensor_type()->mutable_shape()->mutable_dim()) {
    if (size.dim_value() <= 0) size.Clear();
  }
  return type;
}

/// What a Shape or a Size gives, if the sizes that it asks for are fixed.
std::optional<Value> Measure(const onnx::NodeProto& node, const Fact& input) {
  if (!input.type.tensor_type().has_shape()) return std::nullopt;
  const auto& sizes = input.type.tensor_type().shape().dim();
  const int64_t rank = sizes.size();
  const auto bound = [&](std::string_view name, int64_t otherwise) {
    const int64_t axis = IntAttribute(node, name, otherwise);
    return static_cast<int>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
  };
  Value measured;
  for (int axis = bound("start", 0); axis < bound("end", rank); ++axis) {
    if (!sizes[axis].has_dim_value()) return std::nullopt;
    measured.shape.push_back(sizes[axis].dim_value());
  }
  if (node.op_type() == "Shape") return MakeIntegers(measured.shape);
  return MakeTensor(kInt64, {}, [&](size_t) { return measured.count(); });
}

/// The slot of the indices that a node gives along an axis of one element, which are all 0.
std::optional<int> FindTrivialIndices(const onnx::NodeProto& node, const Fact& input) {
  const std::string_view op = StandardOp(node);
  const std::optional<Sizes> shape = input.Shape();
  if (!shape || (op != "TopK" && op != "ArgMax" && op != "ArgMin")) return std::nullopt;
  const int64_t written = IntAttribute(node, "axis", op == "TopK" ? -1 : 0);
  const auto axis = static_cast<size_t>(written < 0 ? written + std::ssize(*shape) : written);
  const int slot = op == "TopK" ? 1 : 0;
  if (axis >= shape->size() || (*shape)[axis] != 1 || slot >= node.output_size()) return {};
  return slot;
}

}  // namespace

bool Fact::IsFloat() const {
  const int32_t code = element_type();
  return code == kFloat32 || code == kFloat16 || code == kFloat64 || code == kBfloat16;
}

std::optional<Sizes> Fact::Shape() const {
  return FixedTensorType(type).transform([](const Value& blank) { return blank.shape; });
}

Facts::Facts(const LoadedModel& model, const onnx::GraphProto& graph, const Facts* outer,
             Reference& reference)
    : model_(model), outer_(outer), reference_(reference) {
  for (const onnx::ValueInfoProto& input : graph.input()) {
    Fact& fact = facts_[input.name()] = {.type = WithOpenSizes(input.type())};
    if (outer == nullptr) {
      fact.source = input.name();
    } else if (fact.type.has_tensor_type()) {
      // What a loop carries may change its shape from trip to trip.
      fact.type.mutable_tensor_type()->clear_shape();
    }
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (Expected<Value> value = model.Read(tensor)) SetConstant(tensor.name(), *std::move(value));
  }
}

const Fact& Facts::Of(const std::string& value) const {
  static const Fact blank;
  if (const auto found = facts_.find(value); found != facts_.end()) return found->second;
  return outer_ == nullptr ? blank : outer_->Of(value);
}

void Facts::SetConstant(const std::string& name, Value value) {
  facts_[name] = ConstantFact(std::move(value));
}

void Facts::Learn(const onnx::NodeProto& node) {
  std::vector<Fact> learnt = Deduce(node);
  for (auto&& [name, fact] : std::views::zip(node.output(), learnt)) {
    if (name.empty()) continue;
    // Less may be known of a replacement than of the node that gave the value before.
    Fact& known = facts_[name];
    if (fact.constant || !known.Shape()) known = std::move(fact);
    known.writer = &node;
  }
}

std::vector<Fact> Facts::Deduce(const onnx::NodeProto& node) const {
  const std::string_view op = StandardOp(node);
  const bool measures = (op == "Shape" || op == "Size") && node.input_size() == 1;
  if (measures) {
    if (const auto value = Measure(node, Of(node.input(0)))) return {ConstantFact(*value)};
  }
  if (const auto* tensor = FindAttribute(node, "value"); op == "Constant" && tensor != nullptr) {
    if (const Expected<Value> value = FromProto(tensor->t())) return {ConstantFact(*value)};
  }

  std::string source;
  size_t most_elements = kMostNewElements;
  // An NPU wants quantised weights as they are.
  bool is_constant = !op.empty() && op != "DequantizeLinear" && Subgraphs(node).empty();
  for (const std::string_view name : Reads(node)) {
    const Fact& input = Of(std::string(name));
    if (source.empty() && !measures) source = input.source;
    is_constant = is_constant && input.constant;
    if (input.constant) most_elements += input.constant->count();
  }
  std::vector<Fact> outputs = Infer(node);
  for (Fact& output : outputs) {
    output.computed = true;
    output.source = source;
    const std::optional<Value> blank = FixedTensorType(output.type);
    is_constant = is_constant && (!blank || blank->count() <= most_elements);
  }
  // PyTorch sorts the lengths of a batch, also of a batch of one.
  if (const auto slot = FindTrivialIndices(node, Of(node.input().empty() ? "" : node.input(0)))) {
    if (const std::optional<Sizes> shape = outputs[*slot].Shape()) {
      outputs[*slot] = ConstantFact(MakeTensor(kInt64, *shape, [](size_t) { return 0; }));
    }
  }
  if (!is_constant) return outputs;

  const std::vector<Value> values = Compute(node);
  auto value = values.begin();
  for (int slot = 0; slot < node.output_size() && value != values.end(); ++slot) {
    if (!node.output(slot).empty()) outputs[slot] = ConstantFact(*value++);
  }
  return outputs;
}

std::vector<Fact> Facts::Infer(const onnx::NodeProto& node) const {
  std::vector<Fact> outputs(node.output_size());
  onnx::ModelProto alone;
  alone.set_ir_version(onnx::IR_VERSION);
  *alone.mutable_opset_import() = model_.proto.opset_import();
  onnx::GraphProto& graph = *alone.mutable_graph();
  *graph.add_node() = node;
  for (const std::string_view name : std::set(std::from_range, Reads(node))) {
    const Fact& fact = Of(std::string(name));
    if (fact.type.value_case() == onnx::TypeProto::VALUE_NOT_SET) return outputs;
    if (fact.constant && fact.constant->count() <= kLongestSetting) {
      *graph.add_initializer() = ToProto(*fact.constant, name);
    } else {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(name);
      *input.mutable_type() = fact.type;
    }
  }
  if (!Subgraphs(node).empty()) alone = Skeleton(alone);
  try {
    onnx::shape_inference::InferShapes(alone);
  } catch (const std::exception&) {
    return outputs;
  }
  for (const onnx::ValueInfoProto& info : alone.graph().value_info()) {
    const auto slot = std::ranges::find(node.output(), info.name());
    if (slot != node.output().end()) outputs[slot - node.output().begin()].type = info.type();
  }
  return outputs;
}

std::vector<Value> Facts::Compute(const onnx::NodeProto& node,
                                  const std::map<std::string, Value>& fed) const {
  std::map<std::string_view, Operand> operands;
  for (const std::string_view name : Reads(node)) {
    const auto given = fed.find(std::string(name));
    const std::optional<Value> value =
        given == fed.end() ? Of(std::string(name)).constant : given->second;
    if (!value) return {};
    operands[name] = {.value = *value, .constant = given == fed.end()};
  }
  std::vector<std::string_view> named(node.output().begin(), node.output().end());
  std::erase(named, "");
  const onnx::NodeProto* const only = &node;
  const Fragment fragment = CutFragment(
      {&only, 1}, named, [&](std::string_view name) { return &operands.at(name); }, model_.dialect);
  if (IsRandom(fragment)) return {};
  const Expected<std::vector<Value>> values = reference_.Run(fragment, FragmentId(fragment));
  const auto is_plain = [](const Value& value) { return value.IsTensor() && !value.optional; };
  return values && std::ranges::all_of(*values, is_plain) ? *values : std::vector<Value>();
}

}  // namespace opgrid
