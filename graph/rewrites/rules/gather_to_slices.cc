// Gather(x, [0, 1, 2, -1])  =>  Concat(Slice(x, 0:3), Slice(x, 7:8))
//
// The indices must be constants, and the axis must have a fixed size. Indices of rank 2 or more
// need a Reshape, and so a fixed shape.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> GatherToSlices(Replacement& with) {
  const Sizes indices = TRY(with.IntegersAt(1, "indices"));
  const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis")));
  const int64_t size = TRY(with.SizeOf(0, axis));
  Splice splice({{with.node().input(0), size}}, axis);
  for (const int64_t index : indices) splice.Append(0, TRY(PositionOf(index, size)));
  std::string picked = TRY(splice.Build(with));

  const Sizes arrangement = with.Input(1).constant->shape;
  if (arrangement.empty()) picked = with.Squeeze(picked, axis);
  if (arrangement.size() > 1) {
    Sizes shape = TRY(with.ShapeOf(0));
    shape.insert_range(shape.erase(shape.begin() + axis), arrangement);
    picked = with.Reshape(picked, shape);
  }
  with.Give(0, picked);
  return {};
}

}  // namespace opgrid
