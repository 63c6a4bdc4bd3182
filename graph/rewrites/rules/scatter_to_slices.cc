// ScatterND(x, [[1]], u)  =>  Reshape(Concat(Slice(flat x, 0:n), flat u, Slice(flat x, 2n:)))
//
// The indices must be constants, and the shape of x fixed. It declines a reduction, and an index
// that comes twice, for which ONNX leaves the result open.

#include <map>
#include <span>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "shared/models/traversal.h"
#include "shared/tensors/layout.h"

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
  const auto total = static_cast<int64_t>(*CountElements(shape));
  const auto block = static_cast<int64_t>(*CountElements(std::span(shape).subspan(depth)));

  // From where each block goes in x to where it is in the updates.
  std::map<int64_t, int64_t> blocks;
  for (int64_t update = 0; update < std::ssize(indices) / depth; ++update) {
    int64_t place = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      place = place * shape[axis] + TRY(PositionOf(indices[update * depth + axis], shape[axis]));
    }
    if (!blocks.emplace(place * block, update * block).second) {
      return Invalid("it writes one place twice");
    }
  }
  const int64_t updated = std::ssize(blocks) * block;
  Splice splice({{with.Reshape(with.node().input(0), {1, total}), total},
                 {with.Reshape(with.node().input(2), {1, updated}), updated}},
                1);
  int64_t done = 0;
  for (const auto& [place, update] : blocks) {
    splice.Append(0, done, place - done);
    splice.Append(1, update, block);
    done = place + block;
  }
  splice.Append(0, done, total - done);
  with.Give(0, with.Reshape(TRY(splice.Build(with)), shape));
  return {};
}

}  // namespace opgrid
