// a, b = Split(x, [2, 3])  =>  a = Slice(x, 0:2), b = Slice(x, 2:5)
//
// The lengths must be constants, or the axis must have a fixed size. A part that nothing reads
// is dropped.

#include "graph/rewrites/registry.h"
#include "graph/rewrites/replacement.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

Expected<Sizes> LengthsOfParts(const Replacement& with, int64_t axis) {
  if (with.HasInput(1)) return with.IntegersAt(1, "split");
  if (Sizes listed = IntsAttribute(with.node(), "split"); !listed.empty()) return listed;
  const int64_t size = TRY(with.SizeOf(0, axis));
  const int64_t parts = with.node().output_size();
  // With num_outputs, the last part may be shorter.
  Sizes lengths(parts, (size + parts - 1) / parts);
  lengths.back() = size - (parts - 1) * lengths.front();
  const bool may_be_uneven = FindAttribute(with.node(), "num_outputs") != nullptr;
  if (lengths.back() < 0 || (size % parts != 0 && !may_be_uneven)) {
    return Invalid("{} elements do not make {} parts", size, parts);
  }
  return lengths;
}

}  // namespace

Expected<> SplitToSlices(Replacement& with) {
  const int64_t axis = TRY(with.AxisOf(0, IntAttribute(with.node(), "axis")));
  const Sizes lengths = TRY(LengthsOfParts(with, axis));
  if (std::ssize(lengths) != with.node().output_size()) {
    return Invalid("it has {} lengths for {} outputs", lengths.size(), with.node().output_size());
  }
  int64_t start = 0;
  for (int slot = 0; slot < with.node().output_size(); ++slot) {
    with.Give(slot, with.Slice(with.node().input(0), axis, start, start + lengths[slot]));
    start += lengths[slot];
  }
  return {};
}

}  // namespace opgrid
