// ReduceMean(x, axes)  =>  ReduceMean(x, axes=[2, 3]), with the whole model in another opset
//
// Opsets differ mostly in which settings are attributes, and an importer may know only one way.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/rewrite_state.h"
#include "graph/versions/opset.h"

namespace opgrid {

Expected<> MoveToOpset(RewriteState& state, int64_t opset) {
  if (state.model.dialect.opsets[""] == opset) return Invalid("it has that opset");
  TRY(ConvertOpset(state.model.proto, opset));
  state.model.dialect = ReadDialect(state.model.proto);
  return {};
}

}  // namespace opgrid
