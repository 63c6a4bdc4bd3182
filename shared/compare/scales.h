#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace opgrid {

/// One axis of a row-major tensor.
struct Axis {
  size_t number = 0;
  size_t size = 1;
  size_t stride = 1;

  size_t IndexOf(size_t element) const { return element / stride % size; }
};

/// Those of a size above 1.
std::vector<Axis> AxesOf(std::span<const int64_t> shape);

/// Channels whose values are far smaller than those of the other channels, and matter all the same.
struct SmallChannels {
  Axis axis;
  /// By the index on that axis.
  std::vector<bool> is_small;
  /// The largest magnitude among them, and among the others.
  double small = 0;
  double large = 0;
  bool are_probabilities = false;
};

/// Looks along each axis. A NaN is an element to leave out.
///
/// A class that is absent from a photo is a small channel too, and does not matter. So nothing is
/// found among probabilities, and a few small channels among many count only if they look like
/// scores.
std::optional<SmallChannels> FindSmallChannels(std::span<const double> values,
                                               std::span<const int64_t> shape);

}  // namespace opgrid
