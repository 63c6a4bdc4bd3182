#include "graph/rewrites/node_draft.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>

#include "graph/core/attributes.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

onnx::NodeProto BareNode(std::string_view op, const std::string& input) {
  onnx::NodeProto node;
  node.set_op_type(op);
  node.add_input(input);
  node.add_output("out");
  return node;
}

}  // namespace

NodeDraft::NodeDraft(Replacement& with, onnx::NodeProto node)
    : with_(with),
      node_(std::move(node)),
      schema_(onnx::OpSchemaRegistry::Schema(std::string(StandardOp(node_)),
                                             static_cast<int>(with.opset()))) {}

NodeDraft::NodeDraft(Replacement& with, std::string_view op, const std::string& input)
    : NodeDraft(with, BareNode(op, input)) {}

std::optional<int> NodeDraft::SlotOf(std::string_view name) const {
  if (schema_ == nullptr) return std::nullopt;
  for (const auto& [slot, input] : std::views::enumerate(schema_->inputs())) {
    if (input.GetName() == name) return slot;
  }
  return std::nullopt;
}

bool NodeDraft::Takes(std::string_view name) const {
  return SlotOf(name) || (schema_ != nullptr && schema_->attributes().contains(std::string(name)));
}

bool NodeDraft::Gives(std::string_view name) const {
  const std::optional<int> slot = SlotOf(name);
  if (slot) return *slot < node_.input_size() && !node_.input(*slot).empty();
  return FindAttribute(node_, name) != nullptr;
}

const onnx::AttributeProto* NodeDraft::AttributeOrDefault(std::string_view name) const {
  if (const onnx::AttributeProto* given = FindAttribute(node_, name)) return given;
  if (!Takes(name) || SlotOf(name)) return nullptr;
  return &schema_->attributes().at(std::string(name)).default_value;
}

Expected<Sizes> NodeDraft::Integers(std::string_view name) const {
  if (const onnx::AttributeProto* attribute = AttributeOrDefault(name)) {
    return attribute->has_i() ? Sizes{attribute->i()} : Sizes(std::from_range, attribute->ints());
  }
  if (!Gives(name)) return Sizes();
  const std::optional<Value>& value = with_.FactOf(node_.input(*SlotOf(name))).constant;
  if (!value || !value->IsNumeric()) return Invalid("its input '{}' is not a constant", name);
  Sizes integers(value->count());
  for (size_t at = 0; at < integers.size(); ++at) {
    integers[at] = static_cast<int64_t>(value->At(at));
  }
  return integers;
}

double NodeDraft::Real(std::string_view name) const {
  const onnx::AttributeProto* attribute = AttributeOrDefault(name);
  return attribute == nullptr ? 0 : attribute->f();
}

std::string NodeDraft::Text(std::string_view name) const {
  const onnx::AttributeProto* attribute = AttributeOrDefault(name);
  return attribute == nullptr ? "" : attribute->s();
}

void NodeDraft::Set(std::string_view name, const Sizes& integers) {
  if (const std::optional<int> slot = SlotOf(name)) {
    Value tensor = MakeIntegers(integers);
    if (name == "axis") tensor.shape.clear();
    SetInput(*slot, with_.Constant(tensor));
  } else if (schema_->attributes().at(std::string(name)).type == onnx::AttributeProto::INT) {
    SetInt(node_, name, integers.at(0));
  } else {
    SetInts(node_, name, integers);
  }
}

void NodeDraft::SetInput(int slot, const std::string& value) {
  while (node_.input_size() <= slot) node_.add_input("");
  node_.set_input(slot, value);
}

void NodeDraft::Remove(std::string_view name) {
  RemoveAttribute(node_, name);
  if (Gives(name)) node_.set_input(*SlotOf(name), "");
}

void NodeDraft::RemoveEmptyLastSlots() {
  for (auto* slots : {node_.mutable_input(), node_.mutable_output()}) {
    while (!slots->empty() && slots->rbegin()->empty()) slots->RemoveLast();
  }
}

std::vector<std::string> NodeDraft::Add() {
  RemoveEmptyLastSlots();
  onnx::NodeProto added = node_;
  for (std::string& name : *added.mutable_output()) {
    if (!name.empty())
      name = with_.FreshName(std::format("{}_{}_out", with_.Stem(), added.op_type()));
  }
  std::vector<std::string> values(std::from_range, added.output());
  with_.AddCopy(std::move(added));
  return values;
}

Expected<> NodeDraft::Replace(std::string_view why_not) {
  if (node_.SerializeAsString() == with_.node().SerializeAsString()) return Invalid("{}", why_not);
  for (const auto& [slot, value] : std::views::enumerate(Add())) {
    with_.Give(static_cast<int>(slot), value);
  }
  return {};
}

Expected<Sizes> ReducedAxes(Replacement& with) {
  const int64_t rank = TRY(with.RankOf(0));
  if (with.node().op_type().starts_with("Global")) return CountUp(rank - 2, 2);
  Sizes axes = TRY(NodeDraft(with).Integers("axes"));
  if (axes.empty() && IntAttribute(with.node(), "noop_with_empty_axes") == 0) return CountUp(rank);
  for (int64_t& axis : axes) axis = TRY(with.AxisOf(0, axis));
  std::ranges::sort(axes);
  return axes;
}

Sizes OrderOfTranspose(const onnx::NodeProto& node, int64_t rank) {
  Sizes order = IntsAttribute(node, "perm");
  if (order.empty()) order.assign_range(CountUp(rank) | std::views::reverse);
  return order;
}

Expected<std::vector<SlicedAxis>> SlicedAxes(Replacement& with) {
  const NodeDraft slice(with);
  const Sizes starts = TRY(slice.Integers("starts"));
  const Sizes ends = TRY(slice.Integers("ends"));
  Sizes axes = TRY(slice.Integers("axes"));
  Sizes steps = TRY(slice.Integers("steps"));
  if (axes.empty()) axes = CountUp(std::ssize(starts));
  steps.resize(starts.size(), 1);
  std::vector<SlicedAxis> sliced;
  for (const auto& [axis, start, end, step] : std::views::zip(axes, starts, ends, steps)) {
    if (step == 0) return Invalid("it has a step of 0");
    const int64_t size = TRY(with.SizeOf(0, axis));
    const auto place = [&](int64_t index, int64_t lowest) {
      return std::clamp(index < 0 ? index + size : index, lowest, step > 0 ? size : size - 1);
    };
    sliced.push_back({TRY(with.AxisOf(0, axis)), place(start, 0), place(end, step > 0 ? 0 : -1),
                      std::clamp(step, -size, size)});
  }
  return sliced;
}

Sizes CountUp(int64_t count, int64_t first) {
  return {std::from_range, std::views::iota(first, first + std::max<int64_t>(count, 0))};
}

int64_t Product(std::span<const int64_t> sizes) {
  return std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

}  // namespace opgrid
