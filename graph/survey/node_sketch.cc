#include "graph/survey/node_sketch.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/core/attributes.h"
#include "graph/survey/operator_versions.h"

namespace opgrid {
namespace {

using nlohmann::json;

onnx::AttributeProto ToAttribute(const std::string& name, onnx::AttributeProto::AttributeType type,
                                 const json& value) {
  switch (type) {
    case onnx::AttributeProto::INT:
      return onnx::MakeAttribute(name, value.get<int64_t>());
    case onnx::AttributeProto::FLOAT:
      return onnx::MakeAttribute(name, value.get<float>());
    case onnx::AttributeProto::INTS:
      return onnx::MakeAttribute(name, value.get<std::vector<int64_t>>());
    case onnx::AttributeProto::FLOATS:
      return onnx::MakeAttribute(name, value.get<std::vector<float>>());
    case onnx::AttributeProto::STRINGS:
      return onnx::MakeAttribute(name, value.get<std::vector<std::string>>());
    default:
      return onnx::MakeAttribute(name, value.get<std::string>());
  }
}

/// They are for training, or name a type, or only matter for types that no case has.
bool IsLeftAlone(const std::string& attribute) {
  static const std::set<std::string_view> names = absl::StrSplit(
      "block_size dtype momentum output_datatype output_dtype precision saturate stash_type "
      "training_mode",
      ' ');
  return names.contains(attribute);
}

}  // namespace

NodeSketch::NodeSketch(const std::string& op, Point point, int64_t opset)
    : Sketch(op, std::move(point), opset),
      schema_(*onnx::OpSchemaRegistry::Schema(op, static_cast<int>(opset))) {
  nodes_.emplace_back().set_op_type(op);
  Outputs("y");
  Word("opset", DescribeOpsets(op));
  types_ = DescribeTypes(op);
}

int NodeSketch::SlotOf(const std::string& input) const {
  const auto& inputs = schema_.inputs();
  const auto found = std::ranges::find(inputs, input, &onnx::OpSchema::FormalParameter::GetName);
  return found == inputs.end() ? -1 : static_cast<int>(found - inputs.begin());
}

bool NodeSketch::Has(const std::string& setting) const {
  return schema_.attributes().contains(setting) || SlotOf(setting) >= 0;
}

void NodeSketch::Input(Value value, bool constant) {
  const std::string name = std::format("x{}", nodes_[0].input_size());
  nodes_[0].add_input(name);
  Add(name, std::move(value), constant);
}

void NodeSketch::Outputs(std::string_view slots) {
  nodes_[0].clear_output();
  for (const auto& [slot, mark] : std::views::enumerate(slots))
    nodes_[0].add_output(mark == '-' ? "" : std::format("y{}", slot));
}

int32_t NodeSketch::TypeFor(int slot, const json& element) {
  const auto& formal = schema_.inputs()[slot];
  if (slot > 0 && formal.GetTypeStr() == schema_.inputs()[0].GetTypeStr()) return Type();
  if (element.is_boolean()) return kBool;
  if (element.is_number_float()) return kFloat32;
  const auto takes = [&](std::string_view type) {
    return std::ranges::any_of(formal.GetTypes(), [&](auto each) { return *each == type; });
  };
  if (!takes("tensor(int64)")) return takes("tensor(int32)") ? kInt32 : kFloat32;
  return takes("tensor(int32)") ? FindElementType(Word("index type", "int64;;int32"))->code
                                : kInt64;
}

void NodeSketch::SetTensor(const std::string& setting, Value value) {
  const int slot = SlotOf(setting);
  Require(slot >= 0);
  if (slot < 0) return;
  while (nodes_[0].input_size() <= slot) NoInput();
  nodes_[0].set_input(slot, setting);
  Add(setting, std::move(value), Word("settings", "constant;fed") == "constant");
}

void NodeSketch::Set(const std::string& setting, const json& value, bool is_default) {
  described_.insert(setting);
  if (is_default) defaults_.insert(setting);
  if (schema_.attributes().contains(setting))
    return SetProto(ToAttribute(setting, schema_.attributes().at(setting).type, value));
  // An opset without the setting behaves as with its default.
  if (SlotOf(setting) < 0) return Require(is_default);

  const json elements = value.is_array() ? value : json::array({value});
  const Sizes shape = value.is_array() ? Sizes{std::ssize(value)} : Sizes{};
  const int32_t type = TypeFor(SlotOf(setting), elements.empty() ? json(0.0) : elements[0]);
  SetTensor(setting, MakeTensor(type, shape, [&](size_t at) -> opgrid::Number {
              const json& element = elements[at];
              if (element.is_boolean()) return element.get<bool>() ? 1 : 0;
              if (element.is_number_float()) return element.get<double>();
              return static_cast<opgrid::Number>(element.get<int64_t>());
            }));
}

json NodeSketch::Vary(const std::string& setting, std::string_view values) {
  described_.insert(setting);
  const std::string word = Word(setting, values);
  if (word == "absent") return {};
  json value = json::accept(word) ? json::parse(word) : json(word);
  const bool is_plain = word == std::ranges::find(factors(), setting, &Factor::name)->plain;
  if (Has(setting) || !is_plain) Set(setting, value);
  return value;
}

size_t NodeSketch::VaryAxis(Sizes& shape, std::string_view values) {
  const int64_t axis = Vary("axis", values);
  const int64_t rank = std::ssize(shape);
  const bool fits = axis >= -rank && axis < rank;
  // ONNX brought negative axes in with opset 11.
  Require(fits && (axis >= 0 || opset() >= 11));
  const size_t from_front = fits ? (axis + rank) % rank : 0;
  if (shape[from_front] == 1) shape[from_front] = 3;
  return from_front;
}

void NodeSketch::VaryOtherAttributes() {
  const auto newest = static_cast<int>(ListUsualOpsets(op()).back());
  const auto& attributes = onnx::OpSchemaRegistry::Schema(op(), newest)->attributes();
  for (const auto& [name, attribute] : std::map(attributes.begin(), attributes.end())) {
    if (described_.contains(name) || IsLeftAlone(name)) continue;
    const onnx::AttributeProto& usual = attribute.default_value;
    if (usual.has_i() && (usual.i() == 0 || usual.i() == 1))
      Vary(name, std::format("{}|{};;absent", usual.i(), 1 - usual.i()));
    if (usual.has_f()) Vary(name, std::format("{};{:.2};absent", usual.f(), usual.f() + 0.25));
  }
}

void NodeSketch::DropDefaults() {
  const auto is_default = [&](const onnx::AttributeProto& written) {
    const onnx::AttributeProto& usual = schema_.attributes().at(written.name()).default_value;
    return defaults_.contains(written.name()) ||
           written.SerializeAsString() == usual.SerializeAsString();
  };
  auto& attributes = *nodes_[0].mutable_attribute();
  if (std::ranges::any_of(attributes, is_default) &&
      Word("defaults", "written;left out") != "written")
    google::protobuf::erase_if(attributes, is_default);
}

Expected<Fragment> NodeSketch::Finish() {
  VaryOtherAttributes();
  DropDefaults();
  auto& inputs = *nodes_[0].mutable_input();
  while (!inputs.empty() && inputs.rbegin()->empty()) inputs.RemoveLast();
  return Sketch::Finish();
}

}  // namespace opgrid
