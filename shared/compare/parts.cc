#include "shared/compare/parts.h"

#include <numeric>
#include <ranges>

#include "shared/compare/scales.h"

namespace opgrid {
namespace {

/// Pieces whose scales are closer than this are one part, as a detector's three heads are.
constexpr double kLeastRatioOfParts = 8;
/// Fewer values may all be near zero by chance.
constexpr double kFewestInAPart = 8;

/// Gives the number of each piece's part.
std::vector<int16_t> GroupPieces(PartedOutput& output) {
  const Pieces& pieces = output.pieces;
  std::vector<Sums> sums(pieces.numbers.empty() ? 1 : 256);
  for (size_t at = 0; at < output.want.size(); ++at) {
    if (!std::isnan(output.want[at])) sums[pieces.Of(at)].Add(at, output.want[at], 0, 0);
  }
  const auto scale = [&](size_t piece) {
    return std::sqrt(sums[piece].want_squares / std::max(sums[piece].count, 1.0));
  };
  std::vector<size_t> order(sums.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), scale);

  std::vector<int16_t> part_of_piece(sums.size(), PartedOutput::kNotJudged);
  const auto add_part = [&](bool holds_probabilities) {
    output.parts.push_back({holds_probabilities});
    return static_cast<int16_t>(output.parts.size() - 1);
  };
  std::optional<int16_t> probabilities;
  std::optional<int16_t> latest;
  double latest_scale = 0;
  for (const size_t piece : order) {
    if (sums[piece].count == 0) continue;
    if (piece < pieces.are_probabilities.size() && pieces.are_probabilities[piece]) {
      if (!probabilities) probabilities = add_part(true);
      part_of_piece[piece] = *probabilities;
      continue;
    }
    const bool has_own_scale = sums[piece].count >= kFewestInAPart && scale(piece) > 0 &&
                               kLeastRatioOfParts * scale(piece) < latest_scale;
    if (!latest || has_own_scale) {
      latest = add_part(false);
      latest_scale = scale(piece);
    }
    part_of_piece[piece] = *latest;
  }
  return part_of_piece;
}

/// The graph does not show every part: a Mul or a ScatterND can join scales too.
void SplitByData(PartedOutput& output) {
  constexpr size_t kMostParts = 16;
  std::vector<double> own(output.want.size());
  for (int16_t part = 0; std::cmp_less(part, output.parts.size()); ++part) {
    if (output.parts[part].holds_probabilities || output.parts.size() >= kMostParts) continue;
    for (size_t at = 0; at < own.size(); ++at) {
      own[at] = output.part_of[at] == part ? output.want[at] : NAN;
    }
    const std::optional<SmallChannels> found = FindSmallChannels(own, output.shape);
    if (!found) continue;
    for (size_t at = 0; at < own.size(); ++at) {
      if (std::isnan(own[at]) || !found->is_small[found->axis.IndexOf(at)]) continue;
      output.part_of[at] = static_cast<int16_t>(output.parts.size());
    }
    output.parts.push_back({found->are_probabilities});
  }
}

}  // namespace

void Sums::Add(size_t element, double want, double got, double slack) {
  const double error = std::abs(got - want);
  const double excess = std::max(error - slack, 0.0);
  ++count;
  want_squares += want * want;
  products += want * got;
  error_squares += error * error;
  largest_want = std::max(largest_want, std::abs(want));
  lowest_got = std::min(lowest_got, got);
  highest_got = std::max(highest_got, got);
  excess_squares += excess * excess;
  excess_fourth_powers += excess * excess * excess * excess;
  if (excess <= largest_excess) return;
  largest_excess = excess;
  worst_element = element;
}

PartedOutput PartedOutput::Divide(std::vector<double> want, std::vector<double> got,
                                  std::span<const int64_t> shape, const Pieces& pieces,
                                  double slack, const PartLimits& limits) {
  PartedOutput output{std::move(want), std::move(got), shape, pieces, slack};
  const std::vector<int16_t> part_of_piece = GroupPieces(output);
  output.part_of.reserve(output.want.size());
  for (size_t at = 0; at < output.want.size(); ++at) {
    output.part_of.push_back(std::isnan(output.want[at]) ? kNotJudged
                                                         : part_of_piece[pieces.Of(at)]);
  }
  SplitByData(output);
  for (size_t at = 0; at < output.want.size(); ++at) {
    if (output.part_of[at] == kNotJudged) continue;
    output.parts[output.part_of[at]].sums.Add(at, output.want[at], output.got[at], slack);
  }
  for (Part& part : output.parts) {
    // Values of zero have no scale, so the slack stands in for one.
    part.norm = std::max({std::sqrt(part.sums.want_squares), slack * std::sqrt(part.sums.count),
                          part.holds_probabilities ? limits.least_probability_norm : 0});
  }
  return output;
}

}  // namespace opgrid
