// Div(a, b)  =>  Div(a, Mul(b, 1))
//
// A compiler's pattern no longer matches across the Mul. It goes on the last input that another
// node computes, which must be of a type that Mul takes.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"

namespace opgrid {

Expected<> SeparateByMul(Replacement& with) {
  for (int slot = with.node().input_size() - 1; slot >= 0; --slot) {
    if (with.Input(slot).computed) return with.MultiplyInputByOne(slot);
  }
  return Invalid("no other node computes an input of it");
}

}  // namespace opgrid
