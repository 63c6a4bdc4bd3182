#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "shared/compare/tolerance.h"

namespace opgrid {

/// What the graph says about one of a whole model's outputs. See v1::ExpectedOutput.
struct Pieces {
  /// One byte for each element. Empty for an output of one piece.
  std::string_view numbers;
  std::vector<bool> are_probabilities;

  size_t Of(size_t element) const {
    return numbers.empty() ? 0 : static_cast<uint8_t>(numbers[element]);
  }
};

/// What is known about some elements of an output.
struct Sums {
  void Add(size_t element, double want, double got, double slack);

  double count = 0;
  double want_squares = 0;
  double products = 0;
  double error_squares = 0;
  double largest_want = 0;
  double lowest_got = std::numeric_limits<double>::infinity();
  double highest_got = -std::numeric_limits<double>::infinity();
  // An excess is the part of an error that the slack does not cover.
  double excess_squares = 0;
  double excess_fourth_powers = 0;
  double largest_excess = 0;
  size_t worst_element = 0;
};

/// Elements of one output that share a scale.
struct Part {
  bool holds_probabilities = false;
  Sums sums;
  /// The reference's, or the least that the part is held to.
  double norm = 0;

  double Error() const { return std::sqrt(sums.error_squares) / norm; }
  double Excess() const { return std::sqrt(sums.excess_squares) / norm; }
  double Typical() const { return norm / std::sqrt(sums.count); }
};

/// An output beside its reference, divided into parts.
struct PartedOutput {
  static constexpr int16_t kNotJudged = -1;

  /// A NaN in `want` is an element that is not judged. Any element may be off by `slack`.
  static PartedOutput Divide(std::vector<double> want, std::vector<double> got,
                             std::span<const int64_t> shape, const Pieces& pieces, double slack,
                             const PartLimits& limits);

  std::vector<double> want;
  std::vector<double> got;
  std::span<const int64_t> shape;
  const Pieces& pieces;
  double slack = 0;
  std::vector<Part> parts;
  /// By element.
  std::vector<int16_t> part_of;
};

}  // namespace opgrid
