#include "shared/compare/scales.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace opgrid {
namespace {

/// At int8, the small channels then have at most 8 steps each way.
constexpr double kLeastGap = 16;
/// The largest of fewer values says little about a channel's scale.
constexpr size_t kFewestPerChannel = 8;
/// Below this share of the largest, a channel may hold nothing but rounding errors.
constexpr double kRoundingErrors = 1e-5;
constexpr double kLeastScore = 0.1;
/// Among so few channels, each has a meaning of its own.
constexpr size_t kFewChannels = 8;

struct ChannelRange {
  double largest = 0;
  bool has_negatives = false;
  size_t count = 0;
};

std::optional<SmallChannels> SplitAlong(const Axis& axis, std::span<const double> values) {
  std::vector<ChannelRange> channels(axis.size);
  for (size_t at = 0; at < values.size(); ++at) {
    if (std::isnan(values[at])) continue;
    ChannelRange& channel = channels[axis.IndexOf(at)];
    channel.largest = std::max(channel.largest, std::abs(values[at]));
    channel.has_negatives |= values[at] < 0;
    ++channel.count;
  }
  std::vector<double> scales;
  for (const ChannelRange& channel : channels) {
    if (channel.count >= kFewestPerChannel && channel.largest > 0) {
      scales.push_back(channel.largest);
    }
  }
  std::ranges::sort(scales, std::greater());
  const auto gap = std::ranges::adjacent_find(
      scales, [](double larger, double smaller) { return larger >= kLeastGap * smaller; });
  if (gap == scales.end() || gap[1] < kRoundingErrors * scales[0]) return std::nullopt;

  SmallChannels found{.axis = axis, .small = gap[1], .large = scales[0]};
  bool small_have_negatives = false;
  for (const ChannelRange& channel : channels) {
    found.is_small.push_back(channel.largest <= found.small);
    small_have_negatives |= found.is_small.back() && channel.has_negatives;
  }
  if (found.large <= 1 && std::ranges::none_of(channels, &ChannelRange::has_negatives)) {
    return std::nullopt;
  }
  found.are_probabilities = !small_have_negatives && found.small >= kLeastScore && found.small <= 1;
  const bool are_most = 2 * (gap - scales.begin() + 1) <= std::ssize(scales);
  if (!are_most && !found.are_probabilities && axis.size > kFewChannels) return std::nullopt;
  return found;
}

}  // namespace

std::vector<Axis> AxesOf(std::span<const int64_t> shape) {
  std::vector<Axis> axes;
  size_t stride = 1;
  for (size_t number = shape.size(); number-- > 0; stride *= shape[number]) {
    if (shape[number] > 1) axes.push_back({number, static_cast<size_t>(shape[number]), stride});
  }
  std::ranges::reverse(axes);
  return axes;
}

std::optional<SmallChannels> FindSmallChannels(std::span<const double> values,
                                               std::span<const int64_t> shape) {
  // Channels are few. Along a long axis, such as time, small values are only a quiet stretch.
  constexpr size_t kMostChannels = 2048;
  std::vector<Axis> axes = AxesOf(shape);
  std::ranges::stable_sort(axes, {}, &Axis::size);
  for (const Axis& axis : axes) {
    if (axis.size > kMostChannels) break;
    if (auto found = SplitAlong(axis, values)) return found;
  }
  return std::nullopt;
}

}  // namespace opgrid
