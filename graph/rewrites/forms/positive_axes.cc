// CumSum(x: [2, 8], axis=-1)  =>  CumSum(x, axis=1)
//
// For every setting that a schema calls `axis` or `axes`, and for the positions of Gather and
// Slice.

#include <algorithm>
#include <ranges>

#include "graph/rewrites/node_draft.h"
#include "graph/rewrites/registry.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<> CountPositionsFromFront(Replacement& with, NodeDraft& draft) {
  const std::string& op = with.node().op_type();
  if (op == "Gather") {
    const Value indices = TRY(with.ConstantAt(1, "indices"));
    const int64_t size = TRY(with.SizeOf(0, IntAttribute(with.node(), "axis")));
    if (std::ranges::none_of(Numbers(indices), [](double index) { return index < 0; })) return {};
    draft.SetInput(1, with.Constant(MakeTensor(indices.type, indices.shape, [&](size_t at) {
      return indices.At(at) + (indices.At(at) < 0 ? size : 0);
    })));
  } else if (op == "Slice") {
    const std::vector<SlicedAxis> sliced = TRY(SlicedAxes(with));
    if (std::ranges::any_of(sliced, [](const SlicedAxis& each) { return each.step < 0; }))
      return {};
    for (const auto& [name, field] : {std::pair("starts", &SlicedAxis::start),
                                      {"ends", &SlicedAxis::end},
                                      {"axes", &SlicedAxis::axis},
                                      {"steps", &SlicedAxis::step}}) {
      const Sizes plain(std::from_range, sliced | std::views::transform(field));
      if (draft.Gives(name) && draft.Integers(name) != plain) draft.Set(name, plain);
    }
  }
  return {};
}

}  // namespace

Expected<> MakeAxesPositive(Replacement& with) {
  NodeDraft draft(with);
  const std::string& op = with.node().op_type();
  // The inputs of a Slice share a type.
  if (op == "Slice" && with.Input(1).element_type() == kInt32) return Invalid("its axes are int32");
  for (const char* name : {"axis", "axes"}) {
    if (!draft.Takes(name)) continue;
    Sizes axes = TRY(draft.Integers(name));
    if (axes.empty() || std::ranges::min(axes) >= 0) continue;
    int64_t rank = TRY(with.RankOf(0));
    // These count the axes of their output.
    if (op == "Unsqueeze" || op == "OneHot") rank += std::ssize(axes);
    for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
    draft.Set(name, axes);
  }
  std::ignore = CountPositionsFromFront(with, draft);
  return draft.Replace("it counts nothing from the end");
}

}  // namespace opgrid
