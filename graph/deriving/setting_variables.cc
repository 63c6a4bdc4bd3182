#include <absl/strings/str_split.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "graph/changes/glue.h"
#include "graph/core/attributes.h"
#include "graph/deriving/variables.h"
#include "graph/sharding/traits.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// Settings that count something, and the least that each can be.
const std::map<std::string_view, int64_t>& LeastCounts() {
  static const std::map<std::string_view, int64_t> least = {
      {"K", 1},    {"blocksize", 2},    {"dilations", 1},      {"k", 1},
      {"pads", 0}, {"kernel_shape", 1}, {"output_padding", 0}, {"repeats", 1},
      {"size", 1}, {"steps", 1},        {"strides", 1},        {"p", 1}};
  return least;
}

/// The common values of text attributes, by name or by operator and name.
const std::map<std::string_view, std::string_view>& CommonWords() {
  static const std::map<std::string_view, std::string_view> words = {
      {"DepthToSpace mode", "DCR CRD"},
      {"GridSample mode", "linear bilinear nearest"},
      {"Pad mode", "constant reflect edge"},
      {"Resize mode", "nearest linear"},
      {"RoiAlign mode", "avg max"},
      {"Upsample mode", "nearest linear"},
      {"approximate", "none tanh"},
      {"auto_pad", "NOTSET"},
      {"coordinate_transformation_mode", "half_pixel asymmetric align_corners"},
      {"direction", "forward"},
      {"nearest_mode", "round_prefer_floor floor"},
      {"padding_mode", "zeros border"},
      {"reduction", "none"}};
  return words;
}

/// Integers that configure a node, whether its opset has them in an attribute or in an input.
struct Setting {
  std::string name;
  Sizes numbers;
  bool is_list = true;
  /// -1 for an attribute.
  int operand = -1;

  std::string Describe(const Sizes& others) const {
    return is_list ? FormatShape(others) : std::to_string(others[0]);
  }
};

class SettingVariables {
 public:
  SettingVariables(const VariedCase& subject, std::vector<Variable>& variables)
      : subject_(subject),
        node_(subject.node()),
        schema_(onnx::OpSchemaRegistry::Schema(
            node_.op_type(), static_cast<int>(subject.fragment.Opset(node_.domain())),
            node_.domain())),
        variables_(variables) {}

  void AddAll() {
    if (schema_ == nullptr) return;
    for (const onnx::AttributeProto& attribute : node_.attribute()) AddAttribute(attribute);
    for (int slot = 0; slot < node_.input_size(); ++slot) AddConstant(slot);
    AddDefaults();
    AddUnusedOutputs();
  }

 private:
  void AddAttribute(const onnx::AttributeProto& attribute) {
    const std::string& name = attribute.name();
    if (attribute.type() == onnx::AttributeProto::INTS) {
      AddNumbers({name, Sizes(attribute.ints().begin(), attribute.ints().end())});
    } else if (name == "to") {
      onnx::AttributeProto other = attribute;
      for (const int32_t type : {kFloat32, kInt32}) {
        other.set_i(type);
        AddReplacement(attribute, other);
      }
    } else if (attribute.type() == onnx::AttributeProto::INT) {
      AddNumbers({name, {attribute.i()}, false});
    } else if (attribute.type() == onnx::AttributeProto::STRING) {
      auto words = CommonWords().find(node_.op_type() + " " + name);
      if (words == CommonWords().end()) words = CommonWords().find(name);
      if (words == CommonWords().end()) return;
      onnx::AttributeProto other = attribute;
      for (const std::string_view word : absl::StrSplit(words->second, ' ')) {
        other.set_s(word);
        AddReplacement(attribute, other);
      }
    } else if (const auto known = schema_->attributes().find(name);
               known != schema_->attributes().end() && known->second.default_value.has_f()) {
      AddReplacement(attribute, known->second.default_value);
    }
  }

  void AddReplacement(const onnx::AttributeProto& attribute, const onnx::AttributeProto& other) {
    if (DescribeAttribute(other) == DescribeAttribute(attribute)) return;
    Altered change{subject_.fragment, DescribeAttribute(other)};
    RemoveAttribute(change.fragment.nodes[subject_.centre], attribute.name());
    *change.fragment.nodes[subject_.centre].add_attribute() = other;
    AddChoice(attribute.name(), DescribeAttribute(attribute), std::move(change));
  }

  void AddConstant(int slot) {
    const int index = subject_.OperandAt(slot);
    if (index < 0 || slot >= std::ssize(schema_->inputs())) return;
    const Operand& operand = subject_.fragment.operands[index];
    if (!operand.constant || !operand.configures || operand.value.shape.size() > 1 ||
        !operand.value.Holds(ElementType::Kind::kInteger)) {
      return;
    }
    Setting setting{schema_->inputs()[slot].GetName(), {}, !operand.value.shape.empty(), index};
    for (size_t at = 0; at < operand.value.count(); ++at) {
      setting.numbers.push_back(static_cast<int64_t>(operand.value.At(at)));
    }
    AddNumbers(setting);
  }

  void AddNumbers(const Setting& setting) {
    if (setting.numbers.empty()) return;
    const int64_t first = setting.numbers[0];
    const auto offer = [&](int64_t number) {
      if (number == first) return;
      AddChoice(setting.name, setting.Describe(setting.numbers), Set(subject_, setting, {number}));
    };
    if (const auto least = LeastCounts().find(setting.name); least != LeastCounts().end()) {
      // A kernel of 1 would hide whatever is wrong with its dilation or its order.
      const bool must_span = subject_.about_values && setting.name == "kernel_shape";
      AddCount(setting, must_span ? 2 : least->second);
    } else if (setting.numbers.size() > 1) {
      return;
    } else if (setting.name == "axis" || setting.name == "axes") {
      const int input = subject_.OperandAt(0);
      const int64_t rank =
          input < 0 ? 0 : std::ssize(subject_.fragment.operands[input].value.shape);
      // The same axis, counted from the front, is the smallest change.
      if (first < 0) offer(first + rank);
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        if (axis != first + rank) offer(axis);
      }
    } else if (setting.name == "group") {
      offer(1);
    } else if (setting.operand < 0 && !setting.is_list && (first == 0 || first == 1)) {
      offer(1 - first);
    }
  }

  /// Each step lowers the largest numbers by one.
  void AddCount(const Setting& setting, int64_t least) {
    const auto [lowest, highest] = std::ranges::minmax(setting.numbers);
    const std::string original = setting.Describe(setting.numbers);
    if (lowest < 0) {
      Sizes raised = setting.numbers;
      for (int64_t& number : raised) number = std::max(number, least);
      AddChoice(setting.name, original, Set(subject_, setting, raised));
    }
    if (highest <= least) return;
    variables_.push_back({setting.name, original, static_cast<uint64_t>(highest - least),
                          [&subject = subject_, setting, highest](uint64_t step) {
                            Sizes capped = setting.numbers;
                            for (int64_t& number : capped) {
                              number = std::min(number, highest - static_cast<int64_t>(step));
                            }
                            return std::vector{Set(subject, setting, capped)};
                          }});
  }

  static Altered Set(const VariedCase& subject, const Setting& setting, const Sizes& numbers) {
    Altered change{subject.fragment, setting.Describe(numbers)};
    onnx::NodeProto& node = change.fragment.nodes[subject.centre];
    if (setting.operand >= 0) {
      Value& value = change.fragment.operands[setting.operand].value;
      value = MakeTensor(value.type, value.shape, [&](size_t at) { return numbers[at]; });
    } else if (setting.is_list) {
      SetInts(node, setting.name, numbers);
    } else {
      SetInt(node, setting.name, numbers[0]);
    }

    // A convolution's weights repeat two of its attributes.
    const int weights = subject.OperandAt(node.op_type() == "QLinearConv" ? 3 : 1);
    if (!node.op_type().contains("Conv") || weights < 0) return change;
    Value& value = change.fragment.operands[weights].value;
    Sizes shape = value.shape;
    if (setting.name == "group" && shape.size() > 2) shape[1] *= setting.numbers[0];
    if (setting.name == "kernel_shape" && shape.size() == numbers.size() + 2) {
      std::ranges::copy(numbers, shape.begin() + 2);
    }
    if (shape != value.shape) value = Refit(value, shape);
    return change;
  }

  /// Some tools assume other defaults than ONNX does.
  void AddDefaults() {
    Altered change{subject_.fragment};
    std::map<std::string, std::string> values;
    for (const auto& [name, known] : schema_->attributes()) {
      if (FindAttribute(node_, name) != nullptr || !known.default_value.has_type()) continue;
      values[name] = std::format("{} {}", name, DescribeAttribute(known.default_value));
    }
    if (values.empty()) return;
    for (const std::string& name : std::views::keys(values)) {
      *change.fragment.nodes[subject_.centre].add_attribute() =
          schema_->attributes().at(name).default_value;
    }
    change.value = std::format("spelt out ({})", Join(std::views::values(values)));
    AddChoice("defaults", "left out", std::move(change));
  }

  void AddUnusedOutputs() {
    if (subject_.fragment.nodes.size() > 1) return;
    Altered change{subject_.fragment};
    change.fragment.outputs.clear();
    Sizes used;
    Sizes all;
    for (int slot = 0; slot < node_.output_size(); ++slot) {
      if (std::ranges::contains(subject_.fragment.outputs, node_.output(slot)))
        used.push_back(slot);
      all.push_back(slot);
      change.fragment.outputs.push_back(std::format("output_{}", slot));
      change.fragment.nodes[0].set_output(slot, change.fragment.outputs.back());
    }
    change.value = FormatShape(all);
    if (used != all) AddChoice("outputs used", FormatShape(used), std::move(change));
  }

  void AddChoice(std::string trait, std::string original, Altered change) {
    variables_.push_back(Choice(std::move(trait), std::move(original), {std::move(change)}));
  }

  const VariedCase& subject_;
  const onnx::NodeProto& node_;
  const onnx::OpSchema* const schema_;
  std::vector<Variable>& variables_;
};

}  // namespace

void AddSettingVariables(const VariedCase& subject, std::vector<Variable>& variables) {
  SettingVariables(subject, variables).AddAll();
}

}  // namespace opgrid
