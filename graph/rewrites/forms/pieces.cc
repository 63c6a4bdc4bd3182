// Relu(x: [1, 20000])  =>  Concat(Relu(Slice(x, 0:4000)), Relu(Slice(x, 4000:8000)), ...)
//
// Hardware counts in registers of 13 bits or so. The longest axis along which the operator treats
// each position alone is cut into pieces below that. The pieces of a Conv or a pool overlap.

#include <algorithm>
#include <vector>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kLongestPiece = 4096;
constexpr int64_t kMostTiles = 64;

/// An axis of the output, and where each input has it. -1 is for an input that is not cut.
struct FreeAxis {
  int64_t output;
  Sizes inputs;
};

Expected<std::vector<FreeAxis>> ListFreeAxes(Replacement& with) {
  const onnx::NodeProto& node = with.node();
  const std::string_view op = StandardOp(node);
  const Sizes output = TRY(with.OutputShape());
  const int64_t rank = std::ssize(output);
  std::vector<FreeAxis> free;
  if (IsElementwise(node)) {
    for (const int64_t axis : CountUp(rank)) {
      FreeAxis& found = free.emplace_back(axis);
      for (int slot = 0; slot < node.input_size(); ++slot) {
        const Sizes shape = with.HasInput(slot) ? TRY(with.ShapeOf(slot)) : Sizes();
        const int64_t own = axis - rank + std::ssize(shape);
        found.inputs.push_back(own >= 0 && shape[own] > 1 ? own : -1);
      }
    }
  } else if (op == "Transpose") {
    const Sizes order = OrderOfTranspose(node, rank);
    for (const int64_t axis : CountUp(rank)) free.push_back({axis, {order.at(axis)}});
  } else if (op == "MatMul" && TRY(with.RankOf(0)) > 1 && TRY(with.RankOf(1)) > 1) {
    free = {{rank - 2, {*with.RankOf(0) - 2}}, {rank - 1, {-1, *with.RankOf(1) - 1}}};
  } else if (op == "Softmax" || op == "LogSoftmax" || op == "LayerNormalization") {
    const int64_t own = TRY(with.AxisOf(0, TRY(NodeDraft(with).Integers("axis")).at(0)));
    if (with.HasInput(1) && TRY(with.RankOf(1)) > rank - own) return free;
    const bool takes_the_rest = op == "LayerNormalization" || with.opset() < 13;
    for (const int64_t axis : CountUp(takes_the_rest ? own : rank)) {
      if (axis != own) free.push_back({axis, {axis}});
    }
  }
  return free;
}

Expected<int64_t> CountPieces(int64_t length) {
  const int64_t count = (length + kLongestPiece - 1) / kLongestPiece;
  if (count == 1) return Invalid("no axis of it is longer than {}", kLongestPiece);
  if (count > kMostTiles)
    return Invalid("it would take {} pieces, and the limit is {}", count, kMostTiles);
  return count;
}

Expected<> CutWindows(Replacement& with) {
  const Term x = TRY(FixedInput(with));
  std::vector<Window> windows = TRY(ReadWindows(with));
  if (std::ranges::any_of(windows, &Window::Overhangs)) return Invalid("its last window overhangs");
  Window& cut = *std::ranges::max_element(windows, {}, &Window::length);
  const int64_t axis = 2 + (&cut - windows.data());
  const Window whole = cut;
  const int64_t count = std::min(TRY(CountPieces(whole.length)), whole.places);
  if (count == 1) return Invalid("it has only one window");
  std::vector<Term> pieces;
  for (const int64_t piece : CountUp(count)) {
    const int64_t from = whole.places * piece / count * whole.stride - whole.before;
    const int64_t last = whole.places * (piece + 1) / count - 1;
    const int64_t to = last * whole.stride + whole.Extent() - whole.before;
    if (to <= 0 || from >= whole.length) return Invalid("a piece would hold only padding");
    cut.before = std::max<int64_t>(0, -from);
    cut.after = std::max<int64_t>(0, to - whole.length);
    NodeDraft draft(with);
    draft.SetInput(0, x.Slice(axis, from + cut.before, to - cut.after).name());
    WriteWindows(draft, windows);
    pieces.emplace_back(with, draft.Add()[0]);
  }
  return Term::Concat(pieces, axis).Give();
}

}  // namespace

Expected<> CutIntoPieces(Replacement& with) {
  const std::string_view op = StandardOp(with.node());
  if ((op == "Conv" || op == "MaxPool" || op == "AveragePool") && !with.HasOutput(1))
    return CutWindows(with);
  const std::vector<FreeAxis> free = TRY(ListFreeAxes(with));
  if (free.empty() || with.HasOutput(1)) return Invalid("it has no axis to cut");
  const Sizes output = TRY(with.OutputShape());
  const FreeAxis axis =
      std::ranges::max(free, {}, [&](const FreeAxis& each) { return output[each.output]; });
  const int64_t length = output[axis.output];
  const int64_t count = TRY(CountPieces(length));
  std::vector<Term> pieces;
  for (const int64_t piece : CountUp(count)) {
    NodeDraft draft(with);
    for (int slot = 0; slot < std::ssize(axis.inputs); ++slot) {
      if (axis.inputs[slot] < 0) continue;
      const Term whole = TRY(FixedInput(with, slot));
      draft.SetInput(
          slot, whole.Slice(axis.inputs[slot], length * piece / count, length * (piece + 1) / count)
                    .name());
    }
    pieces.emplace_back(with, draft.Add()[0]);
  }
  return Term::Concat(pieces, axis.output).Give();
}

}  // namespace opgrid
