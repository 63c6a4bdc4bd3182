// Where([1, 1, 0], a, b)  =>  Concat(Slice(a, 0:2), Slice(b, 2:3))
//
// The condition must be a constant, and the shapes fixed. c * a + (1 - c) * b would need neither,
// but a NaN or an infinity on the side that is not chosen would spoil it.

#include <span>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "shared/tensors/layout.h"

namespace opgrid {

Expected<> WhereToSlices(Replacement& with) {
  const Value condition = TRY(with.ConstantAt(0, "condition"));
  for (const int slot : {0, 1, 2}) TRY(with.ShapeOf(slot));
  const std::optional<Sizes> shape = with.Output(0).Shape();
  if (!shape || shape->empty()) return Invalid("its output is a scalar, or has no fixed shape");
  Sizes mask = condition.shape;
  mask.insert(mask.begin(), shape->size() - mask.size(), 1);

  // The axes from the first to the last along which the condition varies are taken as one.
  int64_t first = 0;
  int64_t end = std::ssize(mask);
  while (first + 1 < end && mask[first] == 1) ++first;
  while (first + 1 < end && mask[end - 1] == 1) --end;
  Sizes merged = *shape;
  const auto size =
      static_cast<int64_t>(*CountElements(std::span(merged).subspan(first, end - first)));
  merged.erase(merged.begin() + first + 1, merged.begin() + end);
  merged[first] = size;

  const auto reshape = [&](const std::string& value, const Sizes& to) {
    return merged == *shape ? value : with.Reshape(value, to);
  };
  const auto side = [&](int slot) -> Splice::Source {
    std::string value = with.node().input(slot);
    if (with.Input(slot).Shape() != shape)
      value = with.Add("Expand", {value, with.Integers(*shape)});
    return {reshape(value, merged), size};
  };
  Splice splice({side(1), side(2)}, first);
  for (int64_t place = 0; place < size; ++place) {
    int64_t rest = place;
    int64_t index = 0;
    int64_t stride = 1;
    for (int64_t axis = end - 1; axis >= first; --axis) {
      index += rest % (*shape)[axis] % mask[axis] * stride;
      rest /= (*shape)[axis];
      stride *= mask[axis];
    }
    splice.Append(condition.At(index) != 0 ? 0 : 1, place);
  }
  with.Give(0, reshape(TRY(splice.Build(with)), *shape));
  return {};
}

}  // namespace opgrid
