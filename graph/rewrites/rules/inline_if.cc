// y = If(true, then: {t = Relu(x)}, else: {...})  =>  y = Relu(x)
//
// The condition must follow from constants and fixed shapes. That the tested inputs happen to take
// one branch is not enough.

#include <map>

#include "graph/changes/wiring.h"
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
  if (!taken->g().sparse_initializer().empty()) return Invalid("its branch has sparse weights");

  // Other branches may use the same names.
  std::map<std::string, std::string> renamed;
  for (const onnx::TensorProto& tensor : taken->g().initializer()) {
    renamed[tensor.name()] = with.Constant(TRY(with.Read(tensor)));
  }
  for (const std::string& name : DefinedValues(taken->g())) {
    if (!renamed.contains(name)) renamed[name] = with.FreshName(name);
  }
  onnx::GraphProto branch = taken->g();
  ForEachValueName(branch, [&](std::string& name) {
    if (const auto found = renamed.find(name); found != renamed.end()) name = found->second;
  });
  for (const onnx::NodeProto& node : branch.node()) with.AddCopy(node);
  for (int slot = 0; slot < branch.output_size(); ++slot)
    with.Give(slot, branch.output(slot).name());
  return {};
}

}  // namespace opgrid
