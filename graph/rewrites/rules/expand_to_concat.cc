// Expand(x: [4, 1], [2, 4, 3])  =>  r = Reshape(x, [1, 4, 1]), c = Concat(r, r, r), Concat(c, c)
//
// The target must be a constant, and the shape of x fixed. An Expand that repeats nothing becomes a
// Reshape or an Identity.

#include <algorithm>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"

namespace opgrid {

Expected<> ExpandToConcat(Replacement& with) {
  Sizes repeats = TRY(with.IntegersAt(1, "shape"));
  Sizes shape = TRY(with.ShapeOf(0));
  const size_t rank = std::max(shape.size(), repeats.size());
  shape.insert(shape.begin(), rank - shape.size(), 1);
  repeats.insert(repeats.begin(), rank - repeats.size(), 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] != 1) repeats[axis] = 1;
  }
  return GiveRepeated(with, with.Reshape(with.node().input(0), shape), repeats);
}

}  // namespace opgrid
