#pragma once

#include <functional>
#include <string>
#include <vector>

#include "graph/core/fragment.h"

// The ways in which a case can be varied. Whether a change is valid is left to the reference.
namespace opgrid {

struct Altered {
  Fragment fragment;
  /// As in v1::Variant.
  std::string value;
  std::string along_with;
};

/// One thing about a case, with values that lead away from its own.
struct Variable {
  std::string trait;
  std::string original;
  uint64_t steps = 1;
  /// The ways to go to a step, counted from 1. The first that is valid is taken.
  std::function<std::vector<Altered>(uint64_t step)> changes_at;
};

/// A variable of one step.
inline Variable Choice(std::string trait, std::string original, std::vector<Altered> ways) {
  return {std::move(trait), std::move(original), 1,
          [ways = std::move(ways)](uint64_t /*step*/) { return ways; }};
}

/// A case, and the node in it that it is about. Variables refer to it.
struct VariedCase {
  Fragment fragment;
  size_t centre = 0;
  /// As in v1::Variation.
  bool about_values = false;

  const onnx::NodeProto& node() const { return fragment.nodes[centre]; }
  /// The operand in a slot of the node, or behind the DequantizeLinear there. -1 if there is none.
  int OperandAt(int slot) const;
};

/// Attributes, constants that act as such, and which outputs are used.
void AddSettingVariables(const VariedCase& subject, std::vector<Variable>& variables);
/// Element types, sizes, ranks, and which inputs are constant.
void AddTensorVariables(const VariedCase& subject, std::vector<Variable>& variables);

/// Crops the tensor, or fills it up with its own elements. Its extremes survive either way, since
/// they are the likeliest to show a fault.
Value Refit(const Value& tensor, const Sizes& shape);

}  // namespace opgrid
