// Softmax(x: [2, 3, 4, 5, 6], axis=2)  =>  Reshape(Softmax(Reshape(x, [1, 6, 4, 30]), axis=2), ...)
//
// The axes before the operator's own are merged, and so are those after it.

#include <ranges>
#include <set>
#include <span>

#include "graph/rewrites/forms/ranks.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

struct AxisSpan {
  int64_t first;
  int64_t end;
};

Expected<AxisSpan> FindOwnAxes(Replacement& with, const NodeDraft& draft) {
  static const std::set<std::string_view> one_axis = {"ArgMax",
                                                      "ArgMin",
                                                      "Concat",
                                                      "CumSum",
                                                      "Gather",
                                                      "Hardmax",
                                                      "LayerNormalization",
                                                      "LogSoftmax",
                                                      "LpNormalization",
                                                      "RMSNormalization",
                                                      "Softmax",
                                                      "Split",
                                                      "TopK"};
  const std::string_view op = StandardOp(with.node());
  if (op == "Slice") {
    const std::vector<SlicedAxis> sliced = TRY(SlicedAxes(with));
    if (sliced.size() != 1 || with.Input(1).element_type() == kInt32)
      return Invalid("it has several axes");
    return AxisSpan{sliced[0].axis, sliced[0].axis + 1};
  }
  if (op.starts_with("Reduce")) {
    const Sizes axes = TRY(ReducedAxes(with));
    if (axes.empty() || axes != CountUp(std::ssize(axes), axes[0])) {
      return Invalid("its axes are not adjacent");
    }
    return AxisSpan{axes.front(), axes.back() + 1};
  }
  if (!one_axis.contains(op)) return Invalid("it does not work along an axis");
  const int64_t axis = TRY(with.AxisOf(0, TRY(draft.Integers("axis")).at(0)));
  const bool takes_the_rest = op == "LayerNormalization" || op == "RMSNormalization" ||
                              (with.opset() < 13 && (op.ends_with("Softmax") || op == "Hardmax"));
  return AxisSpan{axis, takes_the_rest ? TRY(with.RankOf(0)) : axis + 1};
}

/// Takes tensors into a layout and out of it. They may differ in the length of the axis.
class AxisLayout {
 public:
  AxisLayout(Layout layout, std::span<const int64_t> shape, AxisSpan own)
      : layout_(layout),
        outer_(Product(shape.first(own.first))),
        inner_(Product(shape.subspan(own.end))) {}

  int64_t axis() const {
    if (layout_ != Layout::kImage) return 1;
    return inner_ == 1 ? 3 : 2;
  }

  Term Enter(const Term& term) const {
    const int64_t length = term.count() / outer_ / inner_;
    const Term block = term.Reshape({1, outer_, length, inner_});
    if (layout_ == Layout::kRows) return block.MoveAxis(2, 3).Reshape({outer_ * inner_, length});
    if (layout_ == Layout::kChannels) return block.MoveAxis(2, 1);
    return inner_ == 1 ? term.Reshape({1, 1, outer_, length}) : block;
  }

  Term Leave(const Term& term) const {
    const int64_t length = term.count() / outer_ / inner_;
    if (layout_ == Layout::kRows) return term.Reshape({1, outer_, inner_, length}).MoveAxis(3, 2);
    return layout_ == Layout::kChannels ? term.MoveAxis(1, 2) : term;
  }

 private:
  Layout layout_;
  int64_t outer_;
  int64_t inner_;
};

}  // namespace

Expected<> RearrangeAlongAxis(Replacement& with, Layout layout) {
  NodeDraft draft(with);
  const onnx::NodeProto& node = with.node();
  const AxisSpan own = TRY(FindOwnAxes(with, draft));
  const Sizes shape = TRY(with.ShapeOf(0));
  const AxisLayout view(layout, shape, own);
  const bool has_weights = draft.Takes("stash_type");
  const bool takes_the_rest = has_weights || (with.opset() < 13 && !draft.Takes("keepdims") &&
                                              node.op_type().ends_with("max"));
  if (takes_the_rest && layout == Layout::kChannels) return Invalid("its axis must be the last");
  for (int slot = 0; slot < node.output_size(); ++slot) {
    if (with.HasOutput(slot)) TRY(with.OutputShape(slot));
  }
  for (int slot = 0; slot < node.input_size(); ++slot) {
    if (slot == 0 || node.op_type() == "Concat") {
      draft.SetInput(slot, view.Enter(TRY(FixedInput(with, slot))).name());
    } else if (with.HasInput(slot) && (has_weights || node.op_type() == "Gather")) {
      const Term list = TRY(FixedInput(with, slot));
      if (has_weights && list.count() != Product(std::span(shape).subspan(own.first))) {
        return Invalid("its weights are broadcast");
      }
      draft.SetInput(slot, list.Reshape({list.count()}).name());
    }
  }
  if (with.FactOf(draft.node().input(0)).Shape() == shape && view.axis() == own.first) {
    return Invalid("it has that form already");
  }
  draft.Set(draft.Takes("axes") ? "axes" : "axis", {view.axis()});
  if (draft.Takes("keepdims")) draft.Set("keepdims", {1});
  for (const auto& [slot, value] : std::views::enumerate(draft.Add())) {
    if (!value.empty()) TRY(view.Leave(Term(with, value)).Give(static_cast<int>(slot)));
  }
  return {};
}

}  // namespace opgrid
