// Reads the three tables that YOLO's exports give. docs/samples.md describes them.

#include "shared/compare/detections.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ranges>

namespace opgrid {
namespace {

constexpr size_t kBoxColumns = 4;
/// The usual settings of a detector's suppression, and of COCO's loosest match.
constexpr double kSuppressingOverlap = 0.45;
constexpr double kMatchingOverlap = 0.5;
constexpr size_t kMostDetections = 300;

struct Detection {
  /// Left, top, right and bottom.
  std::array<double, kBoxColumns> box;
  double score = 0;
  double label = 0;

  double Area() const { return (box[2] - box[0]) * (box[3] - box[1]); }
  /// 0 for another label.
  double Overlap(const Detection& other) const {
    const auto shared = [&](size_t axis) {
      return std::max(
          0.0, std::min(box[axis + 2], other.box[axis + 2]) - std::max(box[axis], other.box[axis]));
    };
    const double both = shared(0) * shared(1);
    return label == other.label && both > 0 ? both / (Area() + other.Area() - both) : 0;
  }
};

/// The table of one image.
struct DetectionTable {
  size_t rows;
  size_t columns;
  bool is_transposed;
  /// The columns of the classes' scores. One between the box and them is the objectness.
  size_t first_class;
  size_t end_of_classes;
  /// Its rows are corners, a score and a class.
  bool is_decided = false;

  double At(std::span<const double> values, size_t row, size_t column) const {
    return values[is_transposed ? (column * rows) + row : (row * columns) + column];
  }

  Detection Read(std::span<const double> values, size_t row) const {
    const auto at = [&](size_t column) { return At(values, row, column); };
    if (is_decided) return {{at(0), at(1), at(2), at(3)}, at(4), std::round(at(5))};
    const size_t best = std::ranges::max(std::views::iota(first_class, end_of_classes), {}, at);
    return {{at(0) - (at(2) / 2), at(1) - (at(3) / 2), at(0) + (at(2) / 2), at(1) + (at(3) / 2)},
            at(best) * (first_class > kBoxColumns ? at(kBoxColumns) : 1),
            static_cast<double>(best)};
  }

  /// Keypoints and the weights of masks are not.
  bool AreScores(std::span<const double> values) const {
    constexpr double kSlack = 0.01;
    const auto scores =
        std::views::iota(kBoxColumns, is_decided ? kBoxColumns + 1 : end_of_classes);
    return std::ranges::all_of(std::views::iota(size_t{0}, rows), [&](size_t row) {
      return std::ranges::all_of(scores, [&](size_t column) {
        return std::abs(At(values, row, column) - 0.5) <= 0.5 + kSlack;
      });
    });
  }

  /// Beside an objectness, the classes' scores name a class even where there is nothing.
  bool ShowsObjectness(std::span<const double> values) const {
    constexpr double kNamingScore = 0.1;
    const size_t naming = std::ranges::count_if(std::views::iota(size_t{0}, rows), [&](size_t row) {
      return At(values, row, static_cast<size_t>(Read(values, row).label)) >= kNamingScore;
    });
    return 2 * naming > rows;
  }

  std::vector<Detection> Detect(std::span<const double> values, double threshold) const {
    std::vector<Detection> candidates;
    for (size_t row = 0; row < rows; ++row) {
      if (const Detection one = Read(values, row); one.score >= threshold)
        candidates.push_back(one);
    }
    std::ranges::stable_sort(candidates, std::greater(), &Detection::score);
    std::vector<Detection> kept;
    for (const Detection& one : candidates) {
      const auto hides = [&](const Detection& better) {
        return !is_decided && better.Overlap(one) > kSuppressingOverlap;
      };
      if (kept.size() < kMostDetections && std::ranges::none_of(kept, hides)) kept.push_back(one);
    }
    return kept;
  }
};

DetectionTable TableOf(std::span<const int64_t> shape, size_t classes) {
  const auto [fewer, more] = std::ranges::minmax(shape.last(2));
  const auto columns = static_cast<size_t>(fewer);
  const bool is_transposed = shape.back() != fewer;
  const bool has_objectness =
      !is_transposed && columns > kBoxColumns + std::max(classes, size_t{1});
  const size_t first = kBoxColumns + (has_objectness ? 1 : 0);
  return {static_cast<size_t>(more), columns, is_transposed, first,
          classes > 0 ? first + classes : columns};
}

}  // namespace

bool CanHoldDetections(std::span<const int64_t> shape, const v1::TaskMeasure& measure) {
  if (shape.size() != 2 && shape.size() != 3) return false;
  const DetectionTable table = TableOf(shape, measure.classes());
  return table.columns > kBoxColumns && table.end_of_classes <= table.columns;
}

std::optional<Agreement> CompareDetections(const OutputPair& output,
                                           const v1::TaskMeasure& measure) {
  DetectionTable table = TableOf(output.shape, measure.classes());
  table.is_decided = measure.classes() == 0 && !table.is_transposed &&
                     table.columns == kBoxColumns + 2 &&
                     std::ranges::all_of(std::views::iota(size_t{0}, table.rows), [&](size_t row) {
                       const double last = table.At(output.want, row, table.columns - 1);
                       return last == std::round(last);
                     });
  const bool is_guessed =
      measure.classes() == 0 && !table.is_decided && table.first_class > kBoxColumns;
  if (!table.AreScores(output.want) || (is_guessed && !table.ShowsObjectness(output.want)))
    return std::nullopt;
  const double threshold = measure.threshold();
  Agreement agreement;
  const auto images = std::views::chunk(table.rows * table.columns);
  for (const auto [want, got] : std::views::zip(output.want | images, output.got | images)) {
    const std::vector<Detection> expected = table.Detect(want, threshold);
    std::vector<Detection> found = table.Detect(got, threshold);
    agreement.compared += static_cast<double>(std::max(expected.size(), found.size()));
    for (const Detection& one : expected) {
      const auto overlap = [&](const Detection& other) { return one.Overlap(other); };
      const auto nearest = std::ranges::max_element(found, {}, overlap);
      if (nearest == found.end() || overlap(*nearest) < kMatchingOverlap) continue;
      ++agreement.agreed;
      found.erase(nearest);
    }
  }
  return agreement;
}

}  // namespace opgrid
