#include "graph/sharding/traits.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/models/value_proto.h"
#include "shared/tensors/magnitudes.h"

namespace opgrid {
namespace {

constexpr size_t kLongestValue = 60;

std::string List(const auto& items) {
  return std::format("[{}]", Join(items | std::views::take(kLongestValue)));
}

bool IsEmpty(const Value& value) {
  return value.IsTensor() ? value.count() == 0 : std::ranges::all_of(value.elements, IsEmpty);
}

bool IsUniform(const Value& value) {
  if (!value.IsNumeric() || value.count() < 2) return false;
  const Number first = value.At(0);
  return std::ranges::all_of(std::views::iota(size_t{1}, value.count()),
                             [&](size_t at) { return value.At(at) == first; });
}

bool IsNonFinite(const Value& value) {
  if (!value.IsFloat() || value.count() == 0) return false;
  // A mask's infinities are meant.
  return HasNan(value) || std::ranges::all_of(std::views::iota(size_t{0}, value.count()),
                                              [&](size_t at) { return std::isinf(value.At(at)); });
}

}  // namespace

std::string DescribeAttribute(const onnx::AttributeProto& attribute) {
  using Kind = onnx::AttributeProto;
  switch (attribute.type()) {
    case Kind::INT:
      return attribute.name() == "to" || attribute.name().ends_with("dtype")
                 ? std::string(ElementTypeName(static_cast<int32_t>(attribute.i())))
                 : std::to_string(attribute.i());
    case Kind::FLOAT:
      return std::format("{}", attribute.f());
    case Kind::STRING:
      return attribute.s();
    case Kind::INTS:
      return List(attribute.ints());
    case Kind::FLOATS:
      return List(attribute.floats());
    case Kind::STRINGS:
      return List(attribute.strings());
    case Kind::TENSOR:
      return FromProto(attribute.t()).transform(DescribeElements).value_or("a tensor");
    case Kind::GRAPH:
      return Count(attribute.g().node_size(), "node");
    default:
      return "set";
  }
}

const Operand* FindSource(const Fragment& fragment, const onnx::NodeProto& node, int slot) {
  if (slot >= node.input_size() || node.input(slot).empty()) return nullptr;
  for (const onnx::NodeProto& earlier : fragment.nodes) {
    if (std::ranges::contains(earlier.output(), node.input(slot)))
      return fragment.Input(earlier, 0);
  }
  return fragment.Input(node, slot);
}

std::vector<v1::Trait> DescribeTraits(const Fragment& fragment, const onnx::NodeProto& centre) {
  std::vector<v1::Trait> traits;
  const auto add = [&](std::string_view name, std::string_view value) {
    traits.emplace_back().set_name(Printable(name));
    traits.back().set_value(Shorten(Printable(value.substr(0, 8 * kLongestValue)), kLongestValue));
  };
  if (fragment.nodes.size() > 1) {
    auto ops = fragment.nodes | std::views::transform(&onnx::NodeProto::op_type) |
               std::views::drop_while([](auto& op) { return op == "DequantizeLinear"; });
    add("quantised group", "DequantizeLinear, " + Join(ops));
  }
  for (const auto& attribute : centre.attribute())
    add(attribute.name(), DescribeAttribute(attribute));
  for (int slot = 0; slot < centre.input_size(); ++slot) {
    const auto name = [&](std::string_view what) { return std::format("input {} {}", slot, what); };
    const Operand* input = FindSource(fragment, centre, slot);
    add(name("type"), input == nullptr ? "omitted" : DescribeType(input->value));
    if (input == nullptr) continue;
    if (input->value.IsTensor()) add(name("rank"), std::to_string(input->value.shape.size()));
    add(name("shape"), DescribeShape(input->value));
    add(name("constant"), input->constant ? "yes" : "no");
    if (input->constant && input->configures) add(name("value"), DescribeElements(input->value));
    const auto first =
        std::ranges::find(centre.input(), centre.input(slot)) - centre.input().begin();
    if (first < slot) add(name("same as"), std::format("input {}", first));
  }
  std::vector<int> used;
  for (int slot = 0; slot < centre.output_size(); ++slot) {
    const std::string& name = centre.output(slot);
    const bool read = std::ranges::any_of(fragment.nodes, [&](const auto& node) {
      return std::ranges::contains(node.input(), name);
    });
    if (!name.empty() && (read || std::ranges::contains(fragment.outputs, name)))
      used.push_back(slot);
  }
  add("outputs", std::to_string(centre.output_size()));
  add("outputs used", List(used));
  if (!centre.domain().empty()) add("domain", centre.domain());
  add("opset", std::to_string(fragment.Opset(centre.domain())));
  if (!fragment.dialect.producer.empty()) add("producer", fragment.dialect.producer);
  return traits;
}

std::string FindWeakness(const Fragment& fragment, const std::vector<Value>& outputs) {
  if (outputs.empty()) return {};
  const bool fed = !std::ranges::all_of(fragment.operands, &Operand::constant);
  if (fed && std::ranges::all_of(outputs, IsEmpty)) return "its output is empty";
  if (std::ranges::any_of(outputs, IsNonFinite)) return "its output is not finite";
  if (fed && std::ranges::all_of(outputs, IsUniform)) return "its output is constant";
  const bool sees_nothing = std::ranges::all_of(fragment.operands, [](const Operand& operand) {
    return operand.constant || (operand.value.IsTensor() && IsEmpty(operand.value));
  });
  return fed && sees_nothing ? "its input is empty" : "";
}

bool HasNan(const Value& value) {
  if (!value.IsFloat()) return false;
  if (value.type != kFloat32) {
    return std::ranges::any_of(Numbers(value), [](double x) { return std::isnan(x); });
  }
  return HoldsNanFloat(value.data.view);
}

}  // namespace opgrid
