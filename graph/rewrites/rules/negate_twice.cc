// MaxPool(Pad(x))  =>  MaxPool(Neg(Neg(Pad(x))))
//
// For compilers that remove a Mul by 1 before they fuse, as ONNX Runtime does. The pair goes on
// every float input that another node computes. Integers are left, as the lowest has no negative.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"

namespace opgrid {

Expected<> SeparateByNegs(Replacement& with) {
  bool separated = false;
  for (int slot = 0; slot < with.node().input_size(); ++slot) {
    if (!with.Input(slot).computed || !with.Input(slot).IsFloat()) continue;
    with.SetInput(slot, with.Add("Neg", {with.Add("Neg", {with.node().input(slot)})}));
    separated = true;
  }
  if (!separated) return Invalid("no other node computes a float input of it");
  return {};
}

}  // namespace opgrid
