// If(c, then: {t = Relu(x)}, else: {e = Neg(x)})  =>  Where(c, Relu(x), Neg(x))
//
// Both branches then always run. So neither may hold a node that the condition could be there to
// guard, such as a Gather whose index is only sometimes in range.

#include <algorithm>

#include "graph/rewrites/inlining.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<std::vector<std::string>> InlineBranch(Replacement& with, std::string_view name) {
  const onnx::AttributeProto* branch = FindAttribute(with.node(), name);
  if (branch == nullptr || branch->g().output_size() != with.node().output_size()) {
    return Invalid("its branch does not give its outputs");
  }
  return InlineGraph(with, branch->g(), {});
}

/// With fixed shapes, only computed integers and control flow can make a node fail on some data.
Expected<> CheckAlwaysRuns(const Replacement& with, const onnx::NodeProto& node) {
  const bool reads_integers = std::ranges::any_of(node.input(), [&](const std::string& name) {
    const Fact& fact = with.FactOf(name);
    return !name.empty() && !fact.constant && !fact.IsFloat() && fact.element_type() != kBool;
  });
  const bool has_open_shape = std::ranges::any_of(node.output(), [&](const std::string& name) {
    return !name.empty() && !with.FactOf(name).Shape();
  });
  if (!reads_integers && !has_open_shape && Subgraphs(node).empty()) return {};
  return Invalid("its {} may run only where the condition allows it", node.op_type());
}

}  // namespace

Expected<> IfToWhere(Replacement& with) {
  if (with.opset() < 9) return Invalid("it needs opset 9 or later");
  if (with.IsPinned(with.Input(0).source))
    return Invalid("one branch is enough for a pinned input");
  const Term condition = TRY(FixedInput(with));
  const std::vector<std::string> if_true = TRY(InlineBranch(with, "then_branch"));
  const std::vector<std::string> if_false = TRY(InlineBranch(with, "else_branch"));
  for (const onnx::NodeProto* node : with.NewNodes()) TRY(CheckAlwaysRuns(with, *node));
  for (int slot = 0; slot < with.node().output_size(); ++slot) {
    const Term a(with, if_true[slot]);
    const Term b(with, if_false[slot]);
    if (!a.fact().Shape() || a.fact().Shape() != b.fact().Shape()) {
      return Invalid("its branches do not give the same fixed shape");
    }
    with.Give(slot, condition.Reshape(Sizes(a.shape().size(), 1)).Call("Where", {a, b}).name());
  }
  return {};
}

}  // namespace opgrid
