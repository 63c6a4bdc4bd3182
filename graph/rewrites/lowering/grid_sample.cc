// GridSample(x, grid)  =>  MatMul(weights that each point gives to each column, x), and so for the
// rows
//
// The grid may be fed. One way is all arithmetic, and costs as much as the map for each point. The
// other gathers the points' neighbours. The shapes must be fixed.

#include <functional>
#include <optional>
#include <vector>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/models/traversal.h"

namespace opgrid {
namespace {

constexpr int64_t kMostSampled = int64_t{1} << 25;

struct Sampling {
  Term x;
  /// "linear", "nearest" or "cubic".
  std::string mode;
  int64_t points = 0;
  /// For each spatial axis, in elements, as [1, batch, points, 1].
  std::vector<Term> positions;
};

Term Reflect(const Term& position, double low, double high) {
  const double period = 2 * (high - low);
  if (period == 0) return position * 0;
  const Term shifted = position - low;
  return (shifted - (shifted / period + 0.5).Call("Floor") * period).Call("Abs") + low;
}

Expected<Sampling> ReadSampling(Replacement& with) {
  Sampling sampling{TRY(FixedFloatInput(with, 0)),
                    std::string(StringAttribute(with.node(), "mode", "linear"))};
  if (sampling.mode.starts_with("bi")) sampling.mode.erase(0, 2);
  const std::string_view padding = StringAttribute(with.node(), "padding_mode", "zeros");
  if (sampling.mode == "cubic" && padding != "zeros")
    return Invalid("it is cubic, and does not pad with zeros");
  const Term grid = TRY(FixedFloatInput(with, 1));
  const int64_t axes = grid.shape().back();
  sampling.points = grid.count() / grid.size(0) / axes;
  const Term rows = grid.Reshape({1, grid.size(0), sampling.points, axes});
  const double margin = IntAttribute(with.node(), "align_corners") != 0 ? 0 : 0.5;
  for (const int64_t axis : CountUp(axes)) {
    const auto last = static_cast<double>(sampling.x.size(axis + 2) - 1);
    Term position = rows.Slice(3, axes - 1 - axis, axes - axis) * (last / 2 + margin) + last / 2;
    if (padding == "reflection") position = Reflect(position, -margin, last + margin);
    if (padding != "zeros") position = position.Clip(0, last);
    sampling.positions.push_back(sampling.mode == "nearest" ? position.Call("Round") : position);
  }
  with.RestrictToFiniteValues();
  return sampling;
}

/// The weight of an element at that distance from a point.
Term WeightAt(const Term& offset, std::string_view mode) {
  const Term distance = offset.Call("Abs");
  if (mode != "cubic") return (1 - distance).Call("Relu");
  // Keys' kernel. Each of its two pieces is 0 outside its own range.
  constexpr double kA = -0.75;
  const Term near = distance.Clip(0, 1);
  const Term far = distance.Clip(1, 2);
  return (near * (kA + 2) - (kA + 3)) * near * near + 1 + (((far - 5) * far + 8) * far - 4) * kA;
}

/// A neighbour of each point along one axis. One outside the map has no weight.
struct Neighbour {
  Term index;
  Term weight;
};

std::vector<Neighbour> NeighboursOf(const Term& position, int64_t length, std::string_view mode) {
  const Term below = mode == "nearest" ? position : position.Call("Floor");
  const Sizes steps = mode == "nearest" ? CountUp(1)
                      : mode == "cubic" ? CountUp(4, -1)
                                        : CountUp(2);
  std::vector<Neighbour> neighbours;
  for (const int64_t step : steps) {
    const Term place = below + static_cast<double>(step);
    const Term inside = place.Clip(0, static_cast<double>(length - 1));
    neighbours.push_back({(inside + 0.5).Cast(kInt32),
                          WeightAt(position - place, mode) * WeightAt(place - inside, "linear")});
  }
  return neighbours;
}

}  // namespace

Expected<> GridSampleToMatMul(Replacement& with) {
  const auto [x, mode, points, positions] = TRY(ReadSampling(with));
  const int64_t batch = x.size(0);
  if (x.count() / x.shape().back() * points > kMostSampled) return Invalid("its map is too large");
  std::optional<Term> sampled;
  for (int64_t axis = std::ssize(positions) - 1; axis >= 0; --axis) {
    const int64_t length = x.size(axis + 2);
    const Term weights =
        WeightAt(positions[axis] + x.Table({1, 1, 1, length}, std::negate()), mode);
    if (!sampled) {
      const Term columns = x.Reshape({1, batch, x.count() / batch / length, length}).MoveAxis(3, 2);
      sampled = weights.Call("MatMul", {columns});
      continue;
    }
    const Term rest =
        sampled->Reshape({1, batch * points, sampled->count() / batch / points / length, length});
    sampled = (rest * weights.Reshape({1, batch * points, 1, length})).Reduce("ReduceSum", {3});
  }
  return sampled->Reshape({1, batch, points, x.size(1)}).MoveAxis(2, 3).Give();
}

Expected<> GridSampleToGather(Replacement& with) {
  const auto [x, mode, points, positions] = TRY(ReadSampling(with));
  if (positions.size() != 2) return Invalid("it is not two-dimensional");
  const int64_t batch = x.size(0);
  const int64_t width = x.size(3);
  const Term pixels = x.MoveAxis(1, 3).Reshape({x.count() / x.size(1), x.size(1)});
  const std::vector<Neighbour> columns = NeighboursOf(positions[1], width, mode);
  std::optional<Term> sum;
  for (const Neighbour& row : NeighboursOf(positions[0], x.size(2), mode)) {
    Term start = row.index * static_cast<double>(width);
    if (batch > 1)
      start =
          start + start.Table({1, batch, 1, 1}, [&](int64_t at) { return at * x.size(2) * width; });
    for (const Neighbour& column : columns) {
      const Term found = pixels.Call("Gather", {(start + column.index).Reshape({batch * points})});
      const Term term = found.Reshape({1, batch, points, x.size(1)}) * (row.weight * column.weight);
      sum = sum ? *sum + term : term;
    }
  }
  return sum->MoveAxis(2, 3).Give();
}

}  // namespace opgrid
