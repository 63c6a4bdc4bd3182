#include "graph/editing/scrubbing/configuration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>

#include "graph/changes/constants.h"
#include "graph/changes/sites.h"
#include "graph/core/operators.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// As many as a shape or a list of pads has.
constexpr size_t kLongestList = 8;

/// A number of the formulas that compilers look for, which no training arrives at.
bool IsWellKnown(Number number) {
  constexpr auto kFormulas =
      std::to_array<double>({0.5, 1.0 / 6, 0.044715, 0.7978845608, 1.702, std::numbers::sqrt2,
                             1 / std::numbers::sqrt2, 127, 128, 255, 65504, 3.4028235e38});
  const double size = std::abs(static_cast<double>(number));
  if (!std::isfinite(size) || (size <= 6 && size == std::round(size))) return true;
  // The nearest that float16 has is as good.
  const auto is_near = [&](double known) {
    return size == static_cast<float>(known) ||
           size == MakeTensor(kFloat16, {}, [&](size_t) { return known; }).At(0) ||
           std::abs(size - known) <= 1e-6 * known;
  };
  return is_near(std::pow(10, std::round(std::log10(size)))) ||
         std::ranges::any_of(kFormulas, is_near);
}

bool IsOneWellKnownNumber(const Value& value) {
  if (value.count() == 0) return true;
  if (!value.IsNumeric() || value.Holds(ElementType::Kind::kComplex)) return false;
  return IsWellKnown(value.At(0)) &&
         std::ranges::all_of(std::views::iota(size_t{1}, value.count()),
                             [&](size_t index) { return value.At(index) == value.At(0); });
}

}  // namespace

Configuration::Configuration(onnx::GraphProto& graph) : static_values_(StaticValues(graph)) {
  for (const NodeSite& site : AllSites(graph)) {
    for (int slot = 0; slot < site.node->input_size(); ++slot) {
      uses_.emplace(site.node->input(slot), Use{site.node, slot});
    }
  }
}

std::vector<Configuration::Use> Configuration::UsesOf(const std::string& name, bool further) const {
  std::vector<Use> uses;
  std::set<std::string> seen = {name};
  for (std::vector<std::string> open = {name}; !open.empty();) {
    auto [use, end] = uses_.equal_range(open.back());
    open.pop_back();
    for (; use != end; ++use) {
      const onnx::NodeProto& node = *uses.emplace_back(use->second).node;
      // A weight's shape says nothing about its values.
      if (!further || StandardOp(node) == "Shape" || StandardOp(node) == "Size") continue;
      for (const std::string& output : node.output()) {
        if (!output.empty() && static_values_.contains(output) && seen.insert(output).second) {
          open.push_back(output);
        }
      }
    }
  }
  return uses;
}

bool Configuration::HoldsConstant(const std::string& name, const Value& value) const {
  const bool is_short = value.count() <= kLongestList;
  if (IsOneWellKnownNumber(value) || (is_short && (value.type == kInt64 || value.type == kBool))) {
    return true;
  }
  // Only indices are long. Floats that long are weights, whatever is computed from them.
  const bool further = is_short || value.type == kInt64;
  return std::ranges::any_of(UsesOf(name, further), [&](const Use& use) {
    return Configures(*use.node, use.slot, value);
  });
}

bool Configuration::HoldsInput(const std::string& name, const Value& value) const {
  if (!value.IsNumeric()) return false;
  const std::vector<Use> uses = UsesOf(name, /*further=*/false);
  // Token ids and class labels are data, although they are indices.
  const bool looks_up = std::ranges::any_of(uses, [](const Use& use) {
    const std::string_view op = StandardOp(*use.node);
    return op.empty() || op == "Gather" || (op == "OneHot" && use.slot == 0);
  });
  if (looks_up) return false;
  // Such as a sampling rate, which selects a branch.
  if (value.shape.empty() && !value.IsFloat()) return true;
  return std::ranges::any_of(uses, [&](const Use& use) {
    const bool is_setting = Configures(*use.node, use.slot, value);
    return is_setting && (!value.IsFloat() || value.count() <= kLongestList);
  });
}

}  // namespace opgrid
