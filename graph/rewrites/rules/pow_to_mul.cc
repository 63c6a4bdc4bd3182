// Pow(x, 3)  =>  Mul(Mul(x, x), x)
//
// The exponent must be one constant, a whole number from 1 to 4, and x must hold floats. 0.5 is
// declined, since Sqrt differs from it at minus infinity.

#include <algorithm>
#include <array>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"

namespace opgrid {

Expected<> PowToMul(Replacement& with) {
  const Value exponent = TRY(with.ConstantAt(1, "exponent"));
  if (exponent.count() != 1 || !std::ranges::contains(std::array{1, 2, 3, 4}, exponent.At(0))) {
    return Invalid("its exponent is not one of 1, 2, 3 and 4");
  }
  if (!with.Input(0).IsFloat()) return Invalid("its input does not hold floats");
  if (std::ssize(exponent.shape) > with.RankOf(0).value_or(0)) {
    return Invalid("its exponent may add axes to its input");
  }
  const std::string& base = with.node().input(0);
  std::string power = base;
  for (auto left = static_cast<int>(exponent.At(0)); left > 1; --left) {
    power = with.Add("Mul", {power, base});
  }
  with.Give(0, power);
  return {};
}

}  // namespace opgrid
