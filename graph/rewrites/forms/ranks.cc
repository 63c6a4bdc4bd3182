// Conv(x: [1, C, L])  =>  Reshape(Conv(Reshape(x, [1, C, 1, L])), ...)
//
// An NPU is built for images, and an old importer for images and rows. Axes of size 1 are added,
// and adjacent axes that the operator treats alike are merged. The shapes must be fixed.

#include "graph/rewrites/forms/ranks.h"

#include <ranges>
#include <vector>

#include "graph/core/operators.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Each input's shape, then the output's, with as few axes as broadcasting allows.
std::vector<Sizes> MergeBroadcastAxes(const std::vector<Sizes>& shapes) {
  std::vector<Sizes> merged(shapes.size());
  std::vector<bool> last;
  for (size_t axis = 0; axis < shapes.back().size(); ++axis) {
    if (shapes.back()[axis] == 1) continue;
    std::vector<bool> repeats;
    repeats.reserve(shapes.size());
    for (const Sizes& shape : shapes) repeats.push_back(shape[axis] == 1);
    for (auto&& [shape, result] : std::views::zip(shapes, merged)) {
      if (repeats != last) result.push_back(1);
      result.back() *= shape[axis];
    }
    last = repeats;
  }
  return merged;
}

Expected<> RearrangeElementwise(Replacement& with, Layout layout) {
  const Sizes output = TRY(with.OutputShape());
  const int operands = with.node().op_type() == "Clip" ? 1 : with.node().input_size();
  std::vector<Sizes> shapes;
  for (int slot = 0; slot < operands; ++slot) {
    Sizes& shape = shapes.emplace_back(TRY(with.ShapeOf(slot)));
    shape.insert(shape.begin(), output.size() - shape.size(), 1);
  }
  shapes.push_back(output);
  const size_t rank = layout == Layout::kRows ? 2 : 4;
  if (output.size() >= rank || layout != Layout::kImage) shapes = MergeBroadcastAxes(shapes);
  if (shapes.back().size() > rank) return Invalid("its broadcasts need more axes");
  for (Sizes& shape : shapes) {
    if (layout == Layout::kChannels) {
      if (shape.size() < rank) shape.insert(shape.begin(), 1);
      shape.resize(rank, 1);
    } else {
      // The same place as for a Conv1d, so that no Reshape is left between the two.
      const bool is_signal = output.size() == 3 && output[0] == 1 && rank == 4;
      shape.insert(shape.begin() + (is_signal ? 2 : 0), rank - shape.size(), 1);
    }
  }
  if (shapes.back() == output) return Invalid("it has that form already");
  NodeDraft draft(with);
  for (int slot = 0; slot < operands; ++slot) {
    const bool is_number = LoneNumber(with.Input(slot)).has_value() && operands > 1;
    draft.SetInput(slot, InputTerm(with, slot).Reshape(is_number ? Sizes() : shapes[slot]).name());
  }
  return Term(with, draft.Add()[0]).Give();
}

/// For operators on [N, C, ...].
Expected<> LiftSpatial(Replacement& with) {
  const Term x = TRY(FixedInput(with));
  if (with.HasOutput(1)) return Invalid("it has a second output");
  TRY(with.OutputShape());
  NodeDraft draft(with);
  const size_t rank = x.shape().size();
  if (rank < 2 || rank == 4 || (draft.Takes("auto_pad") && rank != 3)) {
    return Invalid("it is not one-dimensional");
  }
  const auto lifted = [](const Term& term) {
    return term.Reshape(
        {term.size(0), term.size(1), 1, term.count() / term.size(0) / term.size(1)});
  };
  draft.SetInput(0, lifted(x).name());
  if (draft.SlotOf("W")) draft.SetInput(1, lifted(TRY(FixedInput(with, 1))).name());
  for (const onnx::AttributeProto& list : with.node().attribute()) {
    if (list.ints().empty()) continue;
    if (list.name() == "pads") {
      draft.Set("pads", {0, list.ints().at(0), 0, list.ints().at(1)});
    } else {
      draft.Set(list.name(), {list.name() == "output_padding" ? 0 : 1, list.ints(0)});
    }
  }
  return Term(with, draft.Add()[0]).Give();
}

Expected<> RearrangeMatMul(Replacement& with, Layout layout) {
  Term a = TRY(FixedInput(with, 0));
  Term b = TRY(FixedInput(with, 1));
  const Sizes output = TRY(with.OutputShape());
  if (a.shape().size() == 1) a = a.Reshape({1, a.count()});
  if (b.shape().size() == 1) b = b.Reshape({b.count(), 1});
  const int64_t depth = a.shape().back();
  const int64_t columns = b.shape().back();
  if (b.count() == depth * columns) {
    const int64_t rows = a.count() / depth;
    a = a.Reshape(layout == Layout::kRows ? Sizes{rows, depth} : Sizes{1, 1, rows, depth});
    b = b.Reshape(layout == Layout::kRows || b.fact().constant ? Sizes{depth, columns}
                                                               : Sizes{1, 1, depth, columns});
  } else {
    if (layout == Layout::kRows) return Invalid("both of its inputs have batches");
    const int64_t rows = a.shape().rbegin()[1];
    const Sizes batches(output.begin(), output.end() - (with.RankOf(0) == 1 ? 1 : 2));
    const auto flat = [&](Term term, int64_t height, int64_t width) {
      Sizes full = batches;
      full.insert(full.end(), {height, width});
      if (term.count() != Product(full)) term = term.Expand(full);
      return term.Reshape({1, Product(batches), height, width});
    };
    a = flat(a, rows, depth);
    b = flat(b, depth, columns);
  }
  if (a.shape() == with.ShapeOf(0) && b.shape() == with.ShapeOf(1)) {
    return Invalid("it has that form already");
  }
  return a.Call("MatMul", {b}).Give();
}

Expected<> Rearrange(Replacement& with, Layout layout) {
  const std::string_view op = StandardOp(with.node());
  if (IsElementwise(with.node())) return RearrangeElementwise(with, layout);
  if (op == "MatMul" && layout != Layout::kChannels) return RearrangeMatMul(with, layout);
  if (op == "Transpose" && layout == Layout::kImage) return RearrangeTranspose(with);
  const bool is_spatial = op == "Conv" || op == "ConvTranspose" || op == "BatchNormalization" ||
                          op == "InstanceNormalization" || op == "LRN" ||
                          op.starts_with("Global") || op == "AveragePool" || op == "MaxPool" ||
                          op == "LpPool";
  if (is_spatial && layout == Layout::kImage) return LiftSpatial(with);
  return RearrangeAlongAxis(with, layout);
}

}  // namespace

Expected<> LiftTo4d(Replacement& with) { return Rearrange(with, Layout::kImage); }
Expected<> FlattenTo2d(Replacement& with) { return Rearrange(with, Layout::kRows); }
Expected<> MoveAxisToChannels(Replacement& with) { return Rearrange(with, Layout::kChannels); }

}  // namespace opgrid
