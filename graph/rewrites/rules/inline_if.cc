// y = If(true, then: {t = Relu(x)}, else: {...})  =>  y = Relu(x)
//
// The condition must follow from constants and fixed shapes. That the tested inputs happen to take
// one branch is not enough.

#include <ranges>

#include "graph/rewrites/inlining.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> InlineIf(Replacement& with) {
  const Fact& condition = with.Input(0);
  if (!condition.constant && condition.source.empty()) {
    return Invalid("its condition does not follow from constants and fixed shapes");
  }
  if (!condition.constant) {
    return Invalid("the data in '{0}' decides it; if that is a setting, use --pin {0}",
                   condition.source);
  }
  if (condition.constant->count() != 1) return Invalid("its condition is not a single value");
  const onnx::AttributeProto* taken =
      FindAttribute(with.node(), condition.constant->At(0) != 0 ? "then_branch" : "else_branch");
  if (taken == nullptr || taken->g().output_size() != with.node().output_size()) {
    return Invalid("its branch does not give its outputs");
  }
  for (const auto& [slot, value] : std::views::enumerate(TRY(InlineGraph(with, taken->g(), {})))) {
    with.Give(static_cast<int>(slot), value);
  }
  return {};
}

}  // namespace opgrid
