// Y, h = GRU(X, ...)  =>  Y = GRU(X, ...), and h = Y at its last step
//
// For toolchains that have the layer but only its first output. It is far smaller than unrolling.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {

Expected<> SliceLastState(Replacement& with) {
  NodeDraft layer(with);
  if (!with.HasOutput(1)) return Invalid("it gives no last state");
  if (layer.Gives("sequence_lens")) return Invalid("its sequences may end early");
  if (IntAttribute(with.node(), "layout") != 0) return Invalid("its batch comes first");
  const int64_t steps = TRY(FixedInput(with)).size(0);
  layer.node().set_output(0, "all");
  layer.node().set_output(1, "");
  if (!with.HasOutput(2))
    layer.node().mutable_output()->DeleteSubrange(1, with.node().output_size() - 1);
  const std::vector<std::string> outputs = layer.Add();
  const Term all(with, outputs[0]);
  if (!all.fact().Shape()) return Invalid("the shape of its output is not fixed");

  std::vector<Term> states;
  for (const int64_t direction : CountUp(all.size(1))) {
    const int64_t step = direction == 1 || layer.Text("direction") == "reverse" ? 0 : steps - 1;
    states.push_back(all.Slice(0, step, step + 1).Slice(1, direction, direction + 1));
  }
  if (with.HasOutput(2)) with.Give(2, outputs[2]);
  TRY(all.Give(0));
  return Term::Concat(states, 1).Reshape({all.size(1), all.size(2), all.size(3)}).Give(1);
}

}  // namespace opgrid
