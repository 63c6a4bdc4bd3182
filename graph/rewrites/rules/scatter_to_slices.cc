// ScatterND(x, [[1]], u)  =>  Concat(Slice(x, 0:1), u, Slice(x, 2:))
//
// The indices must be constants, and the shape of x fixed. It declines a reduction, and an index
// that comes twice, for which ONNX leaves the result open.

#include <set>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> ScatterToSlices(Replacement& with) {
  if (StringAttribute(with.node(), "reduction", "none") != "none") {
    return Invalid("it has a reduction");
  }
  const Sizes indices = TRY(with.IntegersAt(1, "indices"));
  const Sizes shape = TRY(with.ShapeOf(0));
  const Sizes arrangement = with.Input(1).constant->shape;
  if (indices.empty() || arrangement.empty() || arrangement.back() > std::ssize(shape)) {
    return Invalid("its indices are empty, or do not fit its input");
  }
  const int64_t depth = arrangement.back();
  std::set<int64_t> places;
  for (int64_t update = 0; update < std::ssize(indices) / depth; ++update) {
    int64_t place = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      place = place * shape[axis] + TRY(PositionOf(indices[update * depth + axis], shape[axis]));
    }
    if (!places.insert(place).second) return Invalid("it writes one place twice");
  }
  return MovesToSlices(with);
}

}  // namespace opgrid
