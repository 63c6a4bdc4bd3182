// Tile(x, [1, 3])  =>  Concat(x, x, x)
//
// The repeats must be constants above 0. The shape of x may be open.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"

namespace opgrid {

Expected<> TileToConcat(Replacement& with) {
  const Sizes repeats = TRY(with.IntegersAt(1, "repeats"));
  return GiveRepeated(with, with.node().input(0), repeats);
}

}  // namespace opgrid
