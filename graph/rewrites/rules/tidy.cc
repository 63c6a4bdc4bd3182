// Local functions are inlined, nodes are sorted and named apart, and what no output needs is
// dropped.
//
// Loading a model and ending any rewrite do all this. Here it is the only change.

#include "graph/changes/tidy.h"

#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"

namespace opgrid {

Expected<> Tidy(RewriteState& state) {
  onnx::GraphProto& graph = *state.model.proto.mutable_graph();
  const size_t changes = Prune(graph) + SeparateNodeNames(graph);
  if (SortNodes(graph) || changes > 0 || state.model.had_functions) return {};
  return Invalid("it is tidy already");
}

}  // namespace opgrid
