#include "shared/compare/local_damage.h"

#include <algorithm>
#include <format>
#include <functional>
#include <ranges>

#include "shared/compare/scales.h"

namespace opgrid {
namespace {

/// How much larger than the median region's a damaged region's error is.
constexpr double kStandsOut = 4;
/// A region with smaller values is held to this share of its part's typical value.
constexpr double kLeastRegionScale = 0.25;
constexpr size_t kBlocksPerAxis = 16;
constexpr size_t kTilesPerAxis = 8;

/// One way to divide an output into regions.
struct Division {
  v1::Damage kind;
  size_t regions;
  std::function<size_t(size_t element)> region_of;
  /// Set if each region is one index on it.
  std::optional<Axis> axis;
};

size_t BlockOf(const Axis& axis, size_t blocks, size_t element) {
  return axis.IndexOf(element) * blocks / axis.size;
}

std::vector<Division> ListDivisions(const PartedOutput& output) {
  constexpr size_t kFewestPerRegion = 4;
  std::vector<Axis> axes = AxesOf(output.shape);
  std::vector<Division> divisions;
  for (const Axis& axis : axes) {
    if (output.want.size() < kFewestPerRegion * axis.size) continue;
    divisions.push_back({v1::DAMAGE_STRIPE, axis.size,
                         [axis](size_t element) { return axis.IndexOf(element); }, axis});
  }
  std::ranges::stable_sort(divisions, {}, &Division::regions);
  for (const auto& [rows, columns] : std::views::pairwise(axes)) {
    if (std::min(rows.size, columns.size) < kTilesPerAxis) continue;
    divisions.push_back({v1::DAMAGE_TILE, kTilesPerAxis * kTilesPerAxis, [=](size_t element) {
                           return (BlockOf(rows, kTilesPerAxis, element) * kTilesPerAxis) +
                                  BlockOf(columns, kTilesPerAxis, element);
                         }});
  }
  for (const Axis& axis : axes) {
    if (axis.size < kFewestPerRegion * kBlocksPerAxis) continue;
    divisions.push_back({v1::DAMAGE_STRIPE, kBlocksPerAxis, [axis](size_t element) {
                           return BlockOf(axis, kBlocksPerAxis, element);
                         }});
  }
  if (!output.pieces.numbers.empty()) {
    divisions.push_back({v1::DAMAGE_STRIPE, 256,
                         [&pieces = output.pieces](size_t element) { return pieces.Of(element); }});
  }
  return divisions;
}

class LocalSearch {
 public:
  LocalSearch(const PartedOutput& output, int16_t part, const PartLimits& limits)
      : output_(output), number_(part), part_(output.parts[part]), limits_(limits) {}

  /// The damage that holds most of the error, since a tile also shows in the rows that cross it.
  std::optional<FoundDamage> Run() {
    for (const Division& division : ListDivisions(output_)) {
      std::vector<Sums> regions(division.regions);
      for (size_t at = 0; at < output_.want.size(); ++at) {
        if (output_.part_of[at] != number_) continue;
        regions[division.region_of(at)].Add(at, output_.want[at], output_.got[at], output_.slack);
      }
      if (division.axis) {
        if (auto swap = FindSwap(*division.axis, regions)) return swap;
      }
      Consider(division, regions);
    }
    return best_ ? best_ : FindSpike();
  }

 private:
  double ErrorOf(const Sums& region) const {
    const double least = kLeastRegionScale * part_.Typical();
    return std::sqrt(region.excess_squares /
                     std::max(region.want_squares, region.count * least * least));
  }

  double BoundOf(const Sums& region) const {
    const bool is_faint =
        part_.holds_probabilities && region.largest_excess < limits_.faint_probability;
    return is_faint ? std::max(limits_.region, limits_.faint_region) : limits_.region;
  }

  bool ChangesADecision(const Sums& region) const {
    return !part_.holds_probabilities || region.largest_excess > limits_.probability;
  }

  static bool IsConstant(const Sums& region) {
    return region.count > 1 && region.lowest_got == region.highest_got;
  }

  bool IsDamaged(const Sums& region, double usual_square) const {
    if (region.excess_squares == 0 || ErrorOf(region) <= BoundOf(region) ||
        !ChangesADecision(region) ||
        region.excess_squares / region.count <= kStandsOut * kStandsOut * usual_square) {
      return false;
    }
    // The number of equal errors that would give the same sums.
    const double spread =
        region.excess_squares * region.excess_squares / region.excess_fourth_powers;
    return IsConstant(region) || spread >= std::min(limits_.spread, region.count / 4 + 4);
  }

  void Consider(const Division& division, const std::vector<Sums>& regions) {
    std::vector<double> squares;
    for (const Sums& region : regions) {
      if (region.count > 0) squares.push_back(region.excess_squares / region.count);
    }
    if (squares.size() < 2) return;
    const auto median = squares.begin() + ((std::ssize(squares) - 1) / 2);
    std::ranges::nth_element(squares, median);

    std::vector<bool> is_damaged(regions.size());
    std::vector<size_t> damaged;
    double count = 0;
    double excess_squares = 0;
    for (size_t at = 0; at < regions.size(); ++at) {
      if (!IsDamaged(regions[at], *median)) continue;
      is_damaged[at] = true;
      damaged.push_back(at);
      count += regions[at].count;
      excess_squares += regions[at].excess_squares;
    }
    // Much of the error in few elements.
    const double fit = damaged.empty() ? 0 : excess_squares / std::sqrt(count);
    // Of two divisions that cover the same elements, the first is the simpler.
    constexpr double kClearlyBetter = 1.01;
    if (fit <= kClearlyBetter * best_fit_) return;
    best_fit_ = fit;
    best_ = Describe(division, regions, damaged);
    best_->covers = [is_damaged, region_of = division.region_of](size_t element) {
      return is_damaged[region_of(element)];
    };
  }

  FoundDamage Describe(const Division& division, const std::vector<Sums>& regions,
                       const std::vector<size_t>& damaged) const {
    const Sums& first = regions[damaged.front()];
    const auto is_at_edge = [&](size_t index) { return index == 0 || index + 1 == regions.size(); };
    // The first two axes of an image are its batch and its channels.
    if (division.axis && division.axis->number >= 2 && output_.shape.size() >= 4 &&
        std::ranges::all_of(damaged, is_at_edge)) {
      return {v1::DAMAGE_BORDER, "are a wrong border"};
    }
    if (division.kind == v1::DAMAGE_TILE) return {v1::DAMAGE_TILE, "hold a wrong tile"};
    if (IsConstant(first)) {
      return {v1::DAMAGE_DEAD,
              std::format("are dead: {:.4g} throughout, where the reference has up to {:.3g}",
                          first.lowest_got, first.largest_want)};
    }
    if (const std::optional<double> gain = FindGain(first); gain && damaged.size() == 1) {
      return {v1::DAMAGE_GAIN, std::format("are {:.3g} times the reference's", *gain)};
    }
    return {v1::DAMAGE_STRIPE, "hold a wrong stripe, and the rest is far nearer"};
  }

  /// Whether the worst index on the axis and another hold each other's values.
  std::optional<FoundDamage> FindSwap(const Axis& axis, const std::vector<Sums>& regions) const {
    constexpr double kFewestInAChannel = 8;
    const auto worst = std::ranges::max_element(regions, {}, &Sums::excess_squares);
    if (worst->count < kFewestInAChannel || ErrorOf(*worst) <= limits_.pattern ||
        !ChangesADecision(*worst)) {
      return std::nullopt;
    }
    const auto own = static_cast<size_t>(worst - regions.begin());
    std::vector<double> in_place(axis.size);
    std::vector<double> swapped(axis.size);
    for (size_t at = 0; at < output_.want.size(); ++at) {
      const size_t other = axis.IndexOf(at);
      const size_t mine = at - (other * axis.stride) + (own * axis.stride);
      if (std::isnan(output_.want[at]) || output_.part_of[mine] != number_) continue;
      const auto square = [&](size_t got, size_t want) {
        return std::pow(output_.got[got] - output_.want[want], 2);
      };
      in_place[other] += square(at, at) + square(mine, mine);
      swapped[other] += square(at, mine) + square(mine, at);
    }
    for (size_t other = 0; other < axis.size; ++other) {
      if (!(swapped[other] < in_place[other] / 8)) continue;
      return FoundDamage{v1::DAMAGE_SWAPPED,
                         std::format("have channels {} and {} of axis {} swapped",
                                     std::min(own, other), std::max(own, other), axis.number),
                         [=](size_t element) {
                           return axis.IndexOf(element) == own || axis.IndexOf(element) == other;
                         }};
    }
    return std::nullopt;
  }

  /// In a list of class scores, a channel is one value.
  std::optional<FoundDamage> FindSpike() const {
    constexpr double kAboveNoise = 6;
    const Sums& sums = part_.sums;
    const double least = limits_.spike * sums.largest_want;
    if (sums.largest_excess <= least || (part_.holds_probabilities && limits_.probability > 0)) {
      return std::nullopt;
    }
    std::vector<double> errors;
    for (size_t at = 0; at < output_.want.size(); ++at) {
      if (output_.part_of[at] != number_) continue;
      errors.push_back(std::abs(output_.got[at] - output_.want[at]));
    }
    // All but the few worst.
    const auto usual = errors.end() - 1 - std::min<ptrdiff_t>(std::ssize(errors) / 4, 8);
    std::ranges::nth_element(errors, usual);
    if (sums.largest_excess <= kAboveNoise * *usual) return std::nullopt;
    const size_t worst = sums.worst_element;
    return FoundDamage{
        v1::DAMAGE_SPIKE,
        std::format("hold {:.4g} in place of {:.4g}, and nearly all others are right",
                    output_.got[worst], output_.want[worst]),
        [worst](size_t element) { return element == worst; }};
  }

  const PartedOutput& output_;
  const int16_t number_;
  const Part& part_;
  const PartLimits& limits_;
  std::optional<FoundDamage> best_;
  double best_fit_ = 0;
};

}  // namespace

std::optional<FoundDamage> FindLocalDamage(const PartedOutput& output, int16_t number,
                                           const PartLimits& limits) {
  const Part& part = output.parts[number];
  // Most outputs are so near that no region can be wrong.
  if (part.sums.largest_excess <= limits.pattern * kLeastRegionScale * part.Typical()) {
    return std::nullopt;
  }
  return LocalSearch(output, number, limits).Run();
}

}  // namespace opgrid
