// Expand(x, [2, 4, 3])  =>  Mul(x, ones: [2, 4, 3])
//
// The target must be a constant, and x must hold floats. Its shape may be open. Times 1, every
// float stays as it is.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/tensors/layout.h"

namespace opgrid {

Expected<> ExpandToMul(Replacement& with) {
  constexpr uint64_t kMostOnes = uint64_t{1} << 22;
  const Sizes target = TRY(with.IntegersAt(1, "shape"));
  if (!with.Input(0).IsFloat()) return Invalid("its input does not hold floats");
  if (CountElements(target).value_or(kMostOnes + 1) > kMostOnes) {
    return Invalid("it would take more than {} ones", kMostOnes);
  }
  const Value ones = MakeTensor(with.Input(0).element_type(), target, [](size_t) { return 1; });
  with.Give(0, with.Add("Mul", {with.node().input(0), with.Constant(ones)}));
  return {};
}

}  // namespace opgrid
