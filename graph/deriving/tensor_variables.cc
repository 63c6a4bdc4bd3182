#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

#include "graph/core/attributes.h"
#include "graph/deriving/variables.h"
#include "graph/sharding/generated.h"
#include "graph/sharding/sensitivity.h"
#include "shared/base/text.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

/// Accelerators often want a multiple of this, and 4-D tensors.
constexpr int64_t kAlignment = 8;
constexpr size_t kUsualRank = 4;
constexpr int kMostSlots = 8;
/// Integers up to this keep their value in every type that is tried.
constexpr double kLargestExact = 1 << 24;

/// An axis of an operand.
struct Place {
  size_t operand;
  size_t axis;

  bool operator==(const Place&) const = default;
};

using Places = std::vector<Place>;

bool CanRefit(const Value& value) {
  return value.IsNumeric() && !value.optional && value.count() > 0 && value.element().bits >= 8 &&
         !value.Holds(ElementType::Kind::kComplex);
}

bool IsData(const Operand& operand) { return !operand.configures && CanRefit(operand.value); }

std::string NameOfOperand(const VariedCase& subject, size_t operand) {
  for (int slot = 0; slot < subject.node().input_size(); ++slot) {
    if (std::cmp_equal(subject.OperandAt(slot), operand)) return std::format("input {}", slot);
  }
  return "its quantisation";
}

/// Sets of axes that may have to keep one size with `place`, the likeliest first.
std::vector<Places> Companions(const Fragment& fragment, Place place) {
  const Sizes& shape = fragment.operands[place.operand].value.shape;
  Places all;
  Places aligned;
  Places aligned_and_fed;
  for (size_t index = 0; index < fragment.operands.size(); ++index) {
    const Operand& other = fragment.operands[index];
    if (index == place.operand || !IsData(other)) continue;
    for (size_t axis = 0; axis < other.value.shape.size(); ++axis) {
      if (other.value.shape[axis] != shape[place.axis]) continue;
      all.push_back({index, axis});
      if (other.value.shape.size() - axis != shape.size() - place.axis) continue;
      aligned.push_back({index, axis});
      if (!other.constant) aligned_and_fed.push_back({index, axis});
    }
  }
  std::vector<Places> sets;
  const auto add = [&](const Places& set) {
    if (!std::ranges::contains(sets, set)) sets.push_back(set);
  };
  for (const Places& set : {aligned_and_fed, Places(), aligned}) add(set);
  for (const Place& one : all | std::views::take(kMostSlots)) add({one});
  add(all);
  return sets;
}

std::vector<Altered> Resize(const VariedCase& subject, Place place, int64_t size) {
  const Value& original = subject.fragment.operands[place.operand].value;
  Sizes shape = original.shape;
  const int64_t before = std::exchange(shape[place.axis], size);
  Altered alone{subject.fragment, FormatShape(shape)};
  alone.fragment.operands[place.operand].value = Refit(original, shape);

  std::vector<Altered> ways;
  for (const Places& companions : Companions(subject.fragment, place)) {
    Altered& way = ways.emplace_back(alone);
    std::set<std::string> names;
    for (const auto& [operand, axis] : companions) {
      Value& value = way.fragment.operands[operand].value;
      Sizes matching = value.shape;
      matching[axis] = size;
      value = Refit(value, matching);
      names.insert(NameOfOperand(subject, operand));
    }
    way.along_with = Join(names);
  }
  // A depthwise convolution stays one.
  if (before > 1 && IntAttribute(subject.node(), "group") == before) {
    Altered depthwise = ways.back();
    SetInt(depthwise.fragment.nodes[subject.centre], "group", size);
    depthwise.along_with += ", group";
    ways.push_back(std::move(depthwise));
  }
  return ways;
}

void AddSizeVariables(const VariedCase& subject, Place place, bool may_grow,
                      std::vector<Variable>& variables) {
  const Sizes& shape = subject.fragment.operands[place.operand].value.shape;
  const int64_t size = shape[place.axis];
  const auto towards = [&](int64_t goal) {
    const int64_t direction = goal < size ? -1 : 1;
    variables.push_back({NameOfOperand(subject, place.operand) + " shape", FormatShape(shape),
                         static_cast<uint64_t>((goal - size) * direction),
                         [&subject, place, size, direction](uint64_t step) {
                           return Resize(subject, place,
                                         size + direction * static_cast<int64_t>(step));
                         }});
  };
  // Along an axis of 1, elements cannot be mixed up, so a wrong operator may well look right.
  const int64_t least = subject.about_values ? 2 : 1;
  if (size > least) towards(least);
  if (may_grow && size % kAlignment != 0) towards(size + kAlignment - size % kAlignment);
}

/// The sizes of the first input, then those of other inputs that it does not have.
void AddShapeVariables(const VariedCase& subject, std::vector<Variable>& variables) {
  std::set<int64_t> seen;
  for (int slot = 0; slot < std::min(subject.node().input_size(), kMostSlots); ++slot) {
    const int index = subject.OperandAt(slot);
    if (index < 0 || !IsData(subject.fragment.operands[index])) continue;
    const Sizes& shape = subject.fragment.operands[index].value.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (seen.contains(shape[axis])) continue;
      AddSizeVariables(subject, {static_cast<size_t>(index), axis}, slot == 0 && axis > 0,
                       variables);
    }
    seen.insert_range(shape);
  }
}

/// Adds or drops leading axes of 1. The axes that attributes name would then be others.
void AddRankVariable(const VariedCase& subject, std::vector<Variable>& variables) {
  const int first = subject.OperandAt(0);
  const auto names_an_axis = [](const auto& each) { return each.name().starts_with("ax"); };
  if (first < 0 || std::ranges::any_of(subject.node().attribute(), names_an_axis) ||
      !std::ranges::all_of(subject.fragment.operands, IsData)) {
    return;
  }
  const Sizes& original = subject.fragment.operands[first].value.shape;
  Altered change{subject.fragment};
  for (Operand& operand : change.fragment.operands) {
    Sizes& shape = operand.value.shape;
    if (shape.size() != original.size()) continue;
    while (shape.size() > kUsualRank && shape[0] == 1) shape.erase(shape.begin());
    while (shape.size() < kUsualRank) shape.insert(shape.begin(), 1);
  }
  const Sizes& changed = change.fragment.operands[first].value.shape;
  if (changed == original) return;
  change.value = std::to_string(changed.size());
  variables.push_back(Choice("input 0 rank", std::to_string(original.size()), {std::move(change)}));
}

std::vector<int32_t> OtherTypes(const Value& value, bool about_values) {
  // At half precision, a wider tolerance might be all that makes it pass.
  if (value.type == kFloat32)
    return about_values ? std::vector<int32_t>() : std::vector<int32_t>{kFloat16};
  if (value.IsFloat()) return {kFloat32};
  return {value.type == kInt32 ? kInt64 : kInt32, kFloat32};
}

void AddTypeVariables(const VariedCase& subject, std::vector<Variable>& variables) {
  const std::vector<Operand>& operands = subject.fragment.operands;
  std::set<int32_t> seen;
  for (size_t first = 0; first < operands.size(); ++first) {
    const Value& value = operands[first].value;
    if (!CanRefit(value) || !seen.insert(value.type).second) continue;
    for (const int32_t type : OtherTypes(value, subject.about_values)) {
      const auto convert = [&subject, first, type](bool with_settings) {
        Altered change{subject.fragment, std::string(ElementTypeName(type))};
        const Operand& like = subject.fragment.operands[first];
        for (Operand& operand : change.fragment.operands) {
          if (!CanRefit(operand.value) || operand.value.type != like.value.type) continue;
          if (!operand.value.IsFloat() && LargestMagnitude(operand.value) > kLargestExact) continue;
          if (with_settings || operand.configures == like.configures) {
            operand.value = ConvertTensor(operand.value, type);
          }
        }
        return change;
      };
      variables.push_back(
          {NameOfOperand(subject, first) + " type", DescribeType(value), 1,
           [convert](uint64_t /*step*/) { return std::vector{convert(false), convert(true)}; }});
    }
  }
}

/// Many tools want weights and settings to be known when they compile.
void AddConstancyVariable(const VariedCase& subject, std::vector<Variable>& variables) {
  Altered change{subject.fragment, "as a constant"};
  std::vector<std::string> names;
  for (size_t index = 1; index < change.fragment.operands.size(); ++index) {
    Operand& operand = change.fragment.operands[index];
    if (operand.constant || !CanRefit(operand.value)) continue;
    operand.constant = true;
    names.push_back(NameOfOperand(subject, index));
  }
  if (!names.empty()) variables.push_back(Choice(Join(names), "as an input", {std::move(change)}));
}

}  // namespace

Value Refit(const Value& tensor, const Sizes& shape) {
  if (!CanRefit(tensor)) return tensor;
  const size_t count = tensor.count();
  std::vector<size_t> sources(CountElements(shape).value_or(0));
  Dice dice(0);
  for (size_t at = 0; at < sources.size(); ++at) {
    size_t rest = at;
    size_t stride = 1;
    bool is_inside = true;
    for (size_t axis = shape.size(); axis-- > 0;) {
      const size_t index = rest % shape[axis];
      is_inside = is_inside && std::cmp_less(index, tensor.shape[axis]);
      sources[at] += index * stride;
      rest /= shape[axis];
      stride *= tensor.shape[axis];
    }
    if (!is_inside) sources[at] = static_cast<size_t>(dice.Between(0, static_cast<double>(count)));
  }
  if (sources.size() >= 2 && sources.size() < count) {
    const std::vector<double> numbers = Numbers(tensor);
    sources.front() = std::ranges::min_element(numbers) - numbers.begin();
    sources.back() = std::ranges::max_element(numbers) - numbers.begin();
  }
  const size_t width = tensor.element().bits / 8;
  std::string data(sources.size() * width, '\0');
  for (size_t at = 0; at < sources.size(); ++at) {
    std::memcpy(&data[at * width], &tensor.data.view[sources[at] * width], width);
  }
  return {tensor.type, shape, Bytes::Own(std::move(data))};
}

void AddTensorVariables(const VariedCase& subject, std::vector<Variable>& variables) {
  // In a quantised group, other types would make it another operator.
  if (subject.fragment.nodes.size() == 1) {
    AddTypeVariables(subject, variables);
    AddConstancyVariable(subject, variables);
    AddRankVariable(subject, variables);
  }
  AddShapeVariables(subject, variables);
}

}  // namespace opgrid
