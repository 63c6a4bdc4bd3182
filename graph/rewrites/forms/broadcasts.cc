// Add(x: [1, 8, 4], b: [4])  =>  Add(x, b: [1, 1, 4])  or  Add(x, b: [1, 8, 4])
//
// For elementwise operators. A constant is laid out in advance.

#include <functional>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {
namespace {

Expected<> ChangeOperands(Replacement& with,
                          const std::function<Term(const Term&, const Sizes&)>& change) {
  if (!IsElementwise(with.node()) || with.node().op_type() == "Clip") {
    return Invalid("it does not broadcast");
  }
  const Sizes output = TRY(with.OutputShape());
  NodeDraft draft(with);
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    const Term operand = TRY(FixedInput(with, slot));
    Sizes shape = operand.shape();
    shape.insert(shape.begin(), output.size() - shape.size(), 1);
    draft.SetInput(slot, change(operand.Reshape(shape), output).name());
  }
  return draft.Replace("its inputs have that form already");
}

}  // namespace

Expected<> MatchRanks(Replacement& with) {
  return ChangeOperands(with, [](const Term& operand, const Sizes&) { return operand; });
}

Expected<> ExpandOperands(Replacement& with) {
  return ChangeOperands(with, [](const Term& operand, const Sizes& output) {
    return operand.shape() == output ? operand : operand.Expand(output);
  });
}

}  // namespace opgrid
