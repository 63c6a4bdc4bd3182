// Pad(x, [0, 2], "reflect")  =>  Concat(x, Slice(x, 6:7), Slice(x, 5:6))
//
// For the modes reflect, edge and wrap. The pads must be constants and not negative, and each
// padded axis must have a fixed size. A reflection must be shorter than its axis.

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/splice.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

/// Which element stands at a place, where 0 is the input's first.
int64_t PaddedFrom(int64_t place, int64_t size, std::string_view mode) {
  if (mode == "edge") return std::clamp<int64_t>(place, 0, size - 1);
  if (mode == "wrap") return (place % size + size) % size;
  return place < size ? std::abs(place) : 2 * (size - 1) - place;
}

}  // namespace

Expected<> PadToSlices(Replacement& with) {
  const std::string_view mode = StringAttribute(with.node(), "mode", "constant");
  if (mode != "reflect" && mode != "edge" && mode != "wrap") return Invalid("its mode is {}", mode);
  Sizes pads = IntsAttribute(with.node(), "pads");
  if (with.HasInput(1)) pads = TRY(with.IntegersAt(1, "pads"));
  Sizes axes(std::from_range, std::views::iota(int64_t{0}, int64_t{std::ssize(pads) / 2}));
  if (with.HasInput(3)) axes = TRY(with.IntegersAt(3, "axes"));
  if (pads.size() != 2 * axes.size()) return Invalid("its pads do not fit its axes");

  std::string value = with.node().input(0);
  for (size_t at = 0; at < axes.size(); ++at) {
    const int64_t before = pads[at];
    const int64_t after = pads[at + axes.size()];
    if (before == 0 && after == 0) continue;
    const int64_t axis = TRY(with.AxisOf(0, axes[at]));
    const int64_t size = TRY(with.SizeOf(0, axis));
    if (std::min(before, after) < 0) return Invalid("it has a negative pad");
    if (mode == "reflect" && std::max(before, after) >= size) {
      return Invalid("it reflects more than its input holds");
    }
    Splice splice({{value, size}}, axis);
    for (int64_t place = -before; place < size + after; ++place) {
      splice.Append(0, PaddedFrom(place, size, mode));
    }
    value = TRY(splice.Build(with));
  }
  with.Give(0, value);
  return {};
}

}  // namespace opgrid
