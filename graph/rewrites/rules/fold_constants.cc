// Reshape(x, Concat(Gather(Shape(x), 0), [-1]))  =>  Reshape(x, [1, -1])
//
// A node that gives the same on every input becomes an initializer, and an If that is so decided
// becomes its branch. Random operators, DequantizeLinear, the graph's outputs and constants that
// would be far larger than their operands stay.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> FoldConstant(Replacement& with) {
  return StandardOp(with.node()) == "If" ? InlineIf(with) : with.StoreOutputs();
}

}  // namespace opgrid
