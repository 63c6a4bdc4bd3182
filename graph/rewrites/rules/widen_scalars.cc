// x: []  =>  x: [1], and Reshape(x, []) for the readers that need a scalar
//
// Some tools take no scalar input. Their adapters then test the shape [1], and warn. The file that
// the user gets must have that shape itself.

#include "graph/changes/names.h"
#include "graph/changes/tidy.h"
#include "graph/changes/wiring.h"
#include "graph/core/operators.h"
#include "graph/reference/reference.h"
#include "graph/rewrites/node_draft.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> WidenScalars(RewriteState& state) {
  onnx::GraphProto& graph = *state.model.proto.mutable_graph();
  const Wiring wiring(graph);
  std::vector<std::string> scalars;
  for (const onnx::ValueInfoProto* input : FedInputs(graph)) {
    const auto fixed = FixedTensorType(input->type());
    if (fixed && fixed->shape.empty()) scalars.push_back(input->name());
  }
  if (scalars.empty()) return Invalid("it has no scalar input");
  Names names(graph);
  const Value no_axes = MakeTensor(kInt64, {0}, [](size_t) { return 0; });
  const std::string shape = AddConstant(state.model.proto, graph, no_axes, names.Fresh("no_axes"));
  for (const std::string& name : scalars) {
    if (wiring.IsOutput(name)) return Invalid("'{}' is an output too", name);
    const std::string scalar = names.Fresh(name + "_scalar");
    RedirectReads(graph, name, scalar);
    AddNode(graph, "Reshape", scalar, {name, shape}, {scalar});
    const auto input = std::ranges::find(*graph.mutable_input(), name, &onnx::ValueInfoProto::name);
    input->mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(1);
    state.restrictions.push_back(
        std::format("'{}' now takes the shape [1]; it was a scalar", name));
  }
  SortNodes(graph);
  return {};
}

// A tool that takes no scalar input may also leave a scalar operand to the CPU.
Expected<> BroadcastWidenedScalars(Replacement& with) {
  if (!IsElementwise(with.node()) || with.node().op_type() == "Clip" ||
      TRY(with.OutputShape()).empty()) {
    return Invalid("it needs a scalar");
  }
  NodeDraft draft(with);
  bool is_changed = false;
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    const onnx::NodeProto* writer = with.Input(slot).writer;
    if (writer == nullptr || StandardOp(*writer) != "Reshape" || with.RankOf(slot) != 0 ||
        with.FactOf(writer->input(0)).Shape() != Sizes{1}) {
      continue;
    }
    draft.SetInput(slot, writer->input(0));
    is_changed = true;
  }
  if (!is_changed) return Invalid("it reads no such scalar");
  return draft.Replace("");
}

}  // namespace opgrid
