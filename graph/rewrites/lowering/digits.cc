// Floor(x)  =>  x less what is left of |x| when 1024, 512, ... 1 are each taken off where they fit
//
// Each subtraction is exact, in float16 too.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"

namespace opgrid {

Expected<> FloorByDigits(Replacement& with) {
  // From twice this on, float16 holds whole numbers only.
  constexpr int kHighestDigit = 1024;
  const Term x = TRY(FloatInput(with));
  const auto is_positive = [](const Term& term) { return term.Call("Relu").SteepSign(); };
  const Term is_negative = is_positive(-x);
  const Term sign = is_negative * -2 + 1;
  Term rest = x * sign;
  for (int digit = kHighestDigit; digit >= 1; digit /= 2)
    rest = rest + (is_positive(digit - rest) - 1) * digit;
  const Term fraction = rest * is_positive(1 - rest);
  with.Restrict(
      "such a Floor leaves a value beyond 2048 or -2048 as it is, and an infinity spoils it");
  return (x - fraction * sign - is_negative * is_positive(fraction)).Give();
}

}  // namespace opgrid
