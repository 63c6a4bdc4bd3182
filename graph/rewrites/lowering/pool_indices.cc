// y, i = MaxPool(x)  =>  y = MaxPool(x), i = the place of each window's first element that equals y
//
// The shape must be fixed.

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/sliding.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostTaps = 64;
/// float16 holds the halves between whole numbers up to here.
constexpr int64_t kMostCountedInFloats = 1024;

/// What one element of the kernel reads in each window.
struct Tap {
  Term values;
  /// For each window of one map, the index in that map.
  Sizes indices = {0};
};

/// In the order in which a pool reads them.
Expected<std::vector<Tap>> ListTaps(const Term& x, const std::vector<Window>& windows,
                                    const Sizes& steps) {
  std::vector<Tap> taps = {{x}};
  for (const auto& [index, window] : std::views::enumerate(windows)) {
    std::vector<Tap> finer;
    for (const Tap& tap : taps) {
      for (const int64_t at : CountUp(window.kernel)) {
        const Sizes positions = TRY(RealPositionsOfTap(window, at));
        Tap& next = finer.emplace_back(tap.values.Pick(index + 2, positions), Sizes());
        for (const auto [start, position] : std::views::cartesian_product(tap.indices, positions))
          next.indices.push_back(start + position * steps[index]);
      }
    }
    taps = std::move(finer);
  }
  return taps;
}

/// How far an index moves with one step along each spatial axis.
Sizes StepsOfIndex(const std::vector<Window>& windows, bool by_columns) {
  const Sizes lengths(std::from_range, windows | std::views::transform(&Window::length));
  const std::span<const int64_t> all = lengths;
  Sizes steps;
  for (size_t axis = 0; axis < all.size(); ++axis)
    steps.push_back(Product(by_columns ? all.first(axis) : all.subspan(axis + 1)));
  return steps;
}

}  // namespace

Expected<> FindIndicesByTaps(Replacement& with) {
  const Term x = TRY(FixedFloatInput(with));
  if (!with.HasOutput(1)) return Invalid("it gives no indices");
  const std::vector<Window> windows = TRY(ReadWindows(with));
  if (CountTaps(windows) > kMostTaps) return Invalid("its kernel has over {} elements", kMostTaps);
  NodeDraft pool(with);
  pool.node().mutable_output()->RemoveLast();
  pool.Remove("storage_order");
  Term largest(with, pool.Add()[0]);
  // ONNX's inference may count one window too many in ceil mode.
  for (const auto& [index, window] : std::views::enumerate(windows))
    largest = largest.Slice(index + 2, 0, window.places);
  Sizes shape = {x.size(0), x.size(1)};
  shape.append_range(windows | std::views::transform(&Window::places));
  Sizes map = shape;
  map[0] = map[1] = 1;

  const Sizes steps = StepsOfIndex(windows, IntAttribute(with.node(), "storage_order") != 0);
  const std::vector<Tap> taps = TRY(ListTaps(x, windows, steps));
  const int64_t places = Product(map);
  const auto start_of = [&](int64_t at) {
    return at / places * (x.count() / shape[0] / shape[1]) + taps[0].indices[at % places];
  };
  // Only the offset from the first tap is chosen in floats, so the numbers stay small.
  std::optional<Term> offset;
  for (const Tap& tap : taps | std::views::reverse) {
    const Term own =
        x.Table(map, [&](int64_t at) { return tap.indices[at] - taps[0].indices[at]; });
    offset = offset ? (largest - tap.values).Step() * (*offset + -own) + own : own;
  }
  with.RestrictToFiniteValues();
  TRY(largest.Give(0));
  // The half keeps a rounding error from deciding the Cast.
  if (x.count() <= kMostCountedInFloats) {
    const Term starts = x.Table(shape, [&](int64_t at) { return start_of(at) + Number{0.5}; });
    return (*offset + starts).Cast(kInt64).Give(1);
  }
  const Term whole = (*offset + 0.5).Cast(kInt64);
  return (whole + whole.Table(shape, start_of)).Give(1);
}

}  // namespace opgrid
