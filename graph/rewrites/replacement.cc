#include "graph/rewrites/replacement.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "graph/changes/break_fusion.h"
#include "graph/changes/wiring.h"

namespace opgrid {

Replacement::Replacement(RewriteState& state, NodeSite site, Facts& facts, Names& names)
    : state_(state),
      site_(std::move(site)),
      facts_(facts),
      names_(names),
      opset_(state.model.dialect.opsets[""]),
      first_new_node_(site_.graph().node_size()) {}

bool Replacement::HasInput(int slot) const {
  return slot < node().input_size() && !node().input(slot).empty();
}

bool Replacement::HasOutput(int slot) const {
  return slot < node().output_size() && !node().output(slot).empty();
}

const Fact& Replacement::Input(int slot) const {
  return facts_.Of(HasInput(slot) ? node().input(slot) : "");
}

Expected<int64_t> Replacement::RankOf(int slot) const {
  const onnx::TypeProto::Tensor& tensor = Input(slot).type.tensor_type();
  if (!tensor.has_shape()) return Invalid("the rank of its input is not fixed");
  return tensor.shape().dim_size();
}

Expected<int64_t> Replacement::AxisOf(int slot, int64_t axis) const {
  if (axis >= 0 && !RankOf(slot)) return axis;
  const int64_t rank = TRY(RankOf(slot));
  if (axis < -rank || axis >= rank) return Invalid("its input has no axis {}", axis);
  return axis < 0 ? axis + rank : axis;
}

Expected<int64_t> Replacement::SizeOf(int slot, int64_t axis) const {
  TRY(RankOf(slot));
  const auto index = static_cast<int>(TRY(AxisOf(slot, axis)));
  const auto& size = Input(slot).type.tensor_type().shape().dim(index);
  if (!size.has_dim_value()) return Invalid("the shape of its input is not fixed");
  if (size.dim_value() <= 0) return Invalid("its input is empty");
  return size.dim_value();
}

Expected<Sizes> Replacement::ShapeOf(int slot) const {
  Sizes shape(TRY(RankOf(slot)));
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) shape[axis] = TRY(SizeOf(slot, axis));
  return shape;
}

Expected<Sizes> Replacement::OutputShape(int slot) const {
  const std::optional<Sizes> shape = Output(slot).Shape();
  if (!shape) return Invalid("the shape of its output is not fixed");
  if (std::ranges::contains(*shape, 0)) return Invalid("its output is empty");
  return *shape;
}

Expected<Value> Replacement::Probe(const std::map<int, Value>& inputs) const {
  onnx::NodeProto probed = node();
  std::map<std::string, Value> fed;
  for (const auto& [slot, value] : inputs) {
    // One value may be wired to two slots.
    probed.set_input(slot, std::format("{} probe {}", Stem(), slot));
    fed[probed.input(slot)] = value;
  }
  for (const std::string& name : probed.input()) {
    if (!name.empty() && !fed.contains(name) && !facts_.Of(name).constant) {
      return Invalid("one of its settings is not a constant");
    }
  }
  const std::vector<Value> outputs = facts_.Compute(probed, fed);
  if (outputs.empty()) return Invalid("the reference cannot run it");
  if (outputs[0].count() == 0) return Invalid("its output is empty");
  return outputs[0];
}

Expected<Value> Replacement::ConstantAt(int slot, std::string_view role) const {
  const Fact& input = Input(slot);
  if (!input.constant || !input.constant->IsNumeric()) {
    return Invalid("its input '{}' is not a constant", role);
  }
  return *input.constant;
}

Expected<Sizes> Replacement::IntegersAt(int slot, std::string_view role) const {
  const Value tensor = TRY(ConstantAt(slot, role));
  if (!tensor.Holds(ElementType::Kind::kInteger)) {
    return Invalid("its input '{}' holds no integers", role);
  }
  Sizes integers(tensor.count());
  for (size_t at = 0; at < integers.size(); ++at) {
    integers[at] = static_cast<int64_t>(tensor.At(at));
  }
  return integers;
}

std::string Replacement::Stem() const {
  return node().name().empty() ? node().op_type() : node().name();
}

std::string Replacement::Constant(const Value& tensor) {
  std::string name = names_.Fresh(Stem() + "_constant");
  AddConstant(state_.model.proto, site_.graph(), tensor, name);
  facts_.SetConstant(name, tensor);
  return name;
}

std::string Replacement::Add(std::string_view op, const std::vector<std::string>& inputs,
                             const std::vector<onnx::AttributeProto>& attributes) {
  const std::string name = names_.Fresh(std::format("{}_{}", Stem(), op));
  onnx::NodeProto& added = AddNode(site_.graph(), op, name, inputs, {names_.Fresh(name + "_out")});
  added.mutable_attribute()->Assign(attributes.begin(), attributes.end());
  facts_.Learn(added);
  return added.output(0);
}

void Replacement::AddCopy(onnx::NodeProto other) {
  if (other.name().empty()) other.set_name(names_.Fresh(Stem() + "_" + other.op_type()));
  facts_.Learn(*site_.graph().add_node() = std::move(other));
}

std::string Replacement::Slice(const std::string& value, int64_t axis, int64_t start, int64_t end) {
  if (opset_ >= 10) {
    return Add("Slice",
               {value, Integers({start}), Integers({end}), Integers({axis}), Integers({1})});
  }
  return Add("Slice", {value},
             {onnx::MakeAttribute("starts", Sizes{start}), onnx::MakeAttribute("ends", Sizes{end}),
              onnx::MakeAttribute("axes", Sizes{axis})});
}

std::string Replacement::Concat(const std::vector<std::string>& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Add("Concat", parts, {onnx::MakeAttribute("axis", axis)});
}

std::string Replacement::Reshape(const std::string& value, const Sizes& shape) {
  return facts_.Of(value).Shape() == shape ? value : Add("Reshape", {value, Integers(shape)});
}

std::string Replacement::Transpose(const std::string& value, const Sizes& order) {
  return Add("Transpose", {value}, {onnx::MakeAttribute("perm", order)});
}

std::string Replacement::Squeeze(const std::string& value, int64_t axis) {
  if (opset_ >= 13) return Add("Squeeze", {value, Integers({axis})});
  return Add("Squeeze", {value}, {onnx::MakeAttribute("axes", Sizes{axis})});
}

void Replacement::Give(int slot, std::string value) {
  if (HasOutput(slot)) given_.emplace_back(slot, std::move(value));
}

Expected<> Replacement::StoreOutputs() {
  for (const std::string& name : node().output()) {
    if (!name.empty() && !facts_.Of(name).constant) return Invalid("it is not a constant");
    if (IsGraphOutput(name)) return Invalid("it gives an output of its graph");
  }
  for (std::string& name : *site_.node->mutable_output()) {
    if (name.empty()) continue;
    AddConstant(state_.model.proto, site_.graph(), *facts_.Of(name).constant, name);
    name.clear();
  }
  return {};
}

bool Replacement::IsGraphOutput(const std::string& value) const {
  return std::ranges::contains(site_.graph().output(), value, &onnx::ValueInfoProto::name);
}

Expected<> Replacement::Bypass(const std::string& value) {
  // A copy, since the value may be a name inside a node that is about to change.
  const std::array<std::string, 2> names = {value, node().output(0)};
  const auto& [before, after] = names;
  if (IsGraphOutput(after)) {
    onnx::NodeProto* writer = Wiring(site_.graph()).WriterOf(before);
    if (writer == nullptr || IsGraphOutput(before)) {
      return Invalid("it stands between an input and an output");
    }
    std::ranges::replace(*writer->mutable_output(), before, after);
    facts_.Rename(before, after);
    RedirectReads(site_.graph(), before, after);
  } else {
    RedirectReads(site_.graph(), after, before);
  }
  site_.node->set_output(0, "");
  return {};
}

Expected<> Replacement::MultiplyInputByOne(int slot) {
  return BreakFusion(state_.model.proto, site_, slot, Input(slot).element_type(), names_);
}

void Replacement::Restrict(std::string restriction) {
  if (!std::ranges::contains(state_.restrictions, restriction)) {
    state_.restrictions.push_back(std::move(restriction));
  }
}

void Replacement::RestrictToFiniteValues() {
  Restrict(std::format("an infinity or a NaN that reaches such a {} spoils more of its output",
                       node().op_type()));
}

std::vector<onnx::NodeProto*> Replacement::NewNodes() const {
  auto& nodes = *site_.graph().mutable_node();
  return {nodes.pointer_begin() + first_new_node_, nodes.pointer_end()};
}

std::vector<onnx::NodeProto*> Replacement::Commit() {
  std::map<std::string, std::string*> unclaimed;
  for (onnx::NodeProto* added : NewNodes()) {
    for (std::string& name : *added->mutable_output()) unclaimed[name] = &name;
  }
  std::vector<std::pair<std::string, std::string>> renamed;
  for (auto& [slot, value] : given_) {
    const std::string output = std::exchange(*site_.node->mutable_output(slot), "");
    // One value may be given twice.
    for (const auto& [from, to] : renamed) {
      if (value == from) value = to;
    }
    if (const auto writer = unclaimed.extract(value)) {
      *writer.mapped() = output;
      renamed.emplace_back(value, output);
    } else {
      AddNode(site_.graph(), "Identity", names_.Fresh(Stem() + "_Identity"), {value}, {output});
    }
  }
  for (const auto& [from, to] : renamed) RedirectReads(site_.graph(), from, to);
  return NewNodes();
}

void Replacement::Abandon() {
  // Their outputs' facts point to them, but nothing reads those outputs.
  auto& nodes = *site_.graph().mutable_node();
  nodes.DeleteSubrange(first_new_node_, nodes.size() - first_new_node_);
}

}  // namespace opgrid
