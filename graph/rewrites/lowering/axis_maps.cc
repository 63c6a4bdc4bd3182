// Resize(x: [1, 8, 37, 37], "linear")  =>  a MatMul along the height, and one along the width
//
// For operators that are linear, and treat each axis on its own. The reference is asked what the
// node makes of single rows, so every mode and rounding rule of the operator comes out right. The
// settings must be constants, and the shape fixed.

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "graph/rewrites/registry.h"
#include "graph/rewrites/term.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

constexpr int64_t kLongestMapped = 1024;

/// What an operator does along one axis: a row for each input position, a column for each output's.
struct AxisMap {
  int64_t axis = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> weights;

  double At(int64_t row, int64_t column) const { return weights[row * columns + column]; }
};

class AxisProbe {
 public:
  AxisProbe(Replacement& with, Sizes shape) : with_(with), shape_(std::move(shape)) {}

  /// The output for an input that is `along` on one axis, and the same across the others.
  Expected<Value> Run(int64_t axis, const std::function<float(int64_t)>& along) const {
    const int64_t inner = Product(std::span(shape_).subspan(axis + 1));
    std::vector<float> input(Product(shape_));
    for (size_t at = 0; at < input.size(); at += inner) {
      std::fill_n(&input[at], inner, along(static_cast<int64_t>(at) / inner % shape_[axis]));
    }
    return with_.Probe({{0, MakeTensor(kFloat32, shape_, [&](size_t at) { return input[at]; })}});
  }

  Expected<> Start() {
    offset_ = TRY(Run(0, [](int64_t) { return 0.0F; }));
    ones_ = TRY(Run(0, [](int64_t) { return 1.0F; }));
    if (ones_.shape.size() != shape_.size()) return Invalid("it changes the rank");
    for (size_t at = 0; at < ones_.count(); ++at) {
      if (!std::isfinite(offset_.At(at)))
        return Invalid("it fills with a number that is not finite");
      if (std::abs(Gain(at)) > std::abs(Gain(anchor_))) anchor_ = at;
    }
    if (Gain(anchor_) == 0) return Invalid("its output does not depend on its input");
    return {};
  }

  /// Along the axis through the strongest output element, as a share of that element's gain.
  Expected<std::vector<double>> Line(int64_t axis,
                                     const std::function<float(int64_t)>& along) const {
    const Value output = TRY(Run(axis, along));
    const int64_t inner = Product(std::span(ones_.shape).subspan(axis + 1));
    const size_t first = anchor_ - IndexOfElement(anchor_, ones_.shape)[axis] * inner;
    std::vector<double> line(ones_.shape[axis]);
    for (size_t at = first; double& each : line) {
      each = static_cast<double>(output.At(at) - offset_.At(at)) / gain();
      at += inner;
    }
    return line;
  }

  double gain() const { return Gain(anchor_); }
  const Value& offset() const { return offset_; }

 private:
  double Gain(size_t at) const { return static_cast<double>(ones_.At(at) - offset_.At(at)); }

  Replacement& with_;
  const Sizes shape_;
  Value offset_;
  Value ones_;
  size_t anchor_ = 0;
};

Expected<std::vector<AxisMap>> FindAxisMaps(const AxisProbe& probe, const Sizes& shape) {
  std::vector<AxisMap> maps;
  for (const auto& [axis, length] : std::views::enumerate(shape)) {
    // No map but the identity keeps these numbers, which have no pattern.
    const auto mark = [](int64_t at) { return 2 + std::sin(static_cast<float>(at * at % 1009)); };
    const std::vector<double> marked = TRY(probe.Line(axis, mark));
    const auto is_kept = [&](int64_t at) { return std::abs(marked[at] - mark(at)) < 1e-5; };
    if (std::ssize(marked) == length && std::ranges::all_of(CountUp(length), is_kept)) continue;
    if (length > kLongestMapped)
      return Invalid("it changes an axis that is longer than {}", kLongestMapped);
    AxisMap& map = maps.emplace_back(axis, length, std::ssize(marked));
    for (const int64_t row : CountUp(length)) {
      map.weights.append_range(
          TRY(probe.Line(axis, [&](int64_t at) { return at == row ? 1.0F : 0.0F; })));
    }
  }
  // What shrinks the tensor goes first.
  std::ranges::stable_partition(maps, [](const AxisMap& map) { return map.columns < map.rows; });
  return maps;
}

Expected<> MapEachAxis(Replacement& with, Expected<Term> (*apply)(const Term&, const AxisMap&)) {
  Term x = TRY(FixedInput(with));
  if (with.Input(0).element_type() != kFloat32) return Invalid("its input is not float32");
  AxisProbe probe(with, x.shape());
  TRY(probe.Start());
  for (const AxisMap& map : TRY(FindAxisMaps(probe, x.shape()))) x = TRY(apply(x, map));
  x = x * (std::abs(probe.gain() - 1) < 1e-6 ? 1 : probe.gain());
  if (std::ranges::any_of(probe.offset().floats(), std::identity())) {
    x = x + Term(with, with.Constant(probe.offset()));
  }
  with.RestrictToFiniteValues();
  return x.Give();
}

Expected<Term> MultiplyAlong(const Term& x, const AxisMap& map) {
  return x.Times(map.axis,
                 x.Table({map.rows, map.columns}, [&](int64_t at) { return map.weights[at]; }));
}

/// The k-th term has each output's k-th source.
Expected<Term> PickAlong(const Term& x, const AxisMap& map) {
  constexpr size_t kMostSources = 4;
  std::vector<Sizes> positions;
  std::vector<std::vector<double>> weights;
  for (const int64_t column : CountUp(map.columns)) {
    size_t term = 0;
    for (const int64_t row : CountUp(map.rows)) {
      if (map.At(row, column) == 0) continue;
      if (term == kMostSources)
        return Invalid("an output has over {} sources on one axis", kMostSources);
      if (term == positions.size()) {
        positions.emplace_back(map.columns, 0);
        weights.emplace_back(map.columns, 0);
      }
      positions[term][column] = row;
      weights[term++][column] = map.At(row, column);
    }
  }
  Sizes shape(x.shape().size(), 1);
  shape[map.axis] = map.columns;
  std::optional<Term> sum;
  for (const auto& [places, factors] : std::views::zip(positions, weights)) {
    Term term = x.Pick(map.axis, places);
    if (std::ranges::count(factors, 1) < map.columns) {
      term = term * x.Table(shape, [&](int64_t at) { return factors[at]; });
    }
    sum = sum ? *sum + term : term;
  }
  return sum.value();
}

}  // namespace

Expected<> MapAxesByMatMul(Replacement& with) { return MapEachAxis(with, MultiplyAlong); }
Expected<> MapAxesByGather(Replacement& with) { return MapEachAxis(with, PickAlong); }

}  // namespace opgrid
