#include "shared/compare/damage.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

#include "shared/base/text.h"
#include "shared/compare/scales.h"

namespace opgrid {
namespace {

/// Among fewer values, noise looks like a pattern by chance.
constexpr double kFewestForAPattern = 8;
/// A pattern explains an error if it leaves no more than this share of the error's square.
constexpr double kUnexplained = 0.25;
constexpr size_t kFewLevels = 16;

/// The distinct values of a part, up to one more than `most`.
std::set<double> LevelsOf(const PartedOutput& output, const std::vector<double>& values,
                          int16_t part, size_t most) {
  std::set<double> levels;
  for (size_t at = 0; at < values.size() && levels.size() <= most; ++at) {
    if (output.part_of[at] == part) levels.insert(values[at]);
  }
  return levels;
}

/// The distance between neighbouring values of a quantised output. 0 if too few show it.
double StepOf(const PartedOutput& output) {
  constexpr size_t kMostLevels = 256;
  std::set<double> levels;
  for (size_t at = 0; at < output.got.size(); ++at) {
    if (output.part_of[at] != PartedOutput::kNotJudged) levels.insert(output.got[at]);
    if (levels.size() > kMostLevels) return 0;
  }
  if (levels.size() <= kFewLevels) return 0;
  return std::ranges::min(
      levels | std::views::pairwise_transform([](double low, double high) { return high - low; }));
}

std::optional<FoundDamage> FindSqueeze(const PartedOutput& output, int16_t number,
                                       const PartLimits& limits) {
  const Part& part = output.parts[number];
  const std::set<double> levels = LevelsOf(output, output.got, number, kFewLevels);
  const size_t twice = 2 * std::max<size_t>(levels.size(), 2);
  if (levels.size() > kFewLevels || LevelsOf(output, output.want, number, twice).size() <= twice) {
    return std::nullopt;
  }
  const double step = StepOf(output);
  // With such a step, no photo could give these scores a useful value.
  const bool has_no_room = part.holds_probabilities && step > limits.pattern && step > 0.1;
  const bool matters = !part.holds_probabilities || part.sums.largest_excess > limits.probability;
  const bool is_far = matters && part.Excess() > limits.pattern;
  if (!has_no_room && !is_far) return std::nullopt;

  const auto number_text = [](double level) {
    return std::format("{:.4g}", level == 0 ? 0 : level);
  };
  const std::string what =
      levels.size() <= 3 ? "are all " + Join(std::views::transform(levels, number_text), " or ")
                         : std::format("are squeezed into {} levels", levels.size());
  return FoundDamage{
      levels.size() == 1 && step == 0 ? v1::DAMAGE_DEAD : v1::DAMAGE_SQUEEZED,
      std::format("{}, where the reference has many, up to {:.3g}", what, part.sums.largest_want)};
}

std::optional<FoundDamage> FindShift(const PartedOutput& output, int16_t part) {
  for (const Axis& axis : AxesOf(output.shape)) {
    for (const bool is_later : {true, false}) {
      double count = 0;
      double in_place = 0;
      double shifted = 0;
      for (size_t at = 0; at < output.got.size(); ++at) {
        if (output.part_of[at] != part || axis.IndexOf(at) == (is_later ? 0 : axis.size - 1)) {
          continue;
        }
        const double source = output.want[is_later ? at - axis.stride : at + axis.stride];
        if (std::isnan(source)) continue;
        ++count;
        in_place += std::pow(output.got[at] - output.want[at], 2);
        shifted += std::pow(output.got[at] - source, 2);
      }
      if (axis.size > 2 && count >= kFewestForAPattern && shifted < kUnexplained * in_place &&
          in_place > kUnexplained * output.parts[part].sums.error_squares) {
        return FoundDamage{v1::DAMAGE_SHIFTED,
                           std::format("are one place too {} along axis {}",
                                       is_later ? "late" : "early", axis.number)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> FindGain(const Sums& sums) {
  // Where a few large values make the norm, their noise is a gain too.
  if (!(sums.want_squares > kFewestForAPattern / 2 * sums.largest_want * sums.largest_want)) {
    return std::nullopt;
  }
  const double gain = sums.products / sums.want_squares;
  const double explained = (gain - 1) * (gain - 1) * sums.want_squares;
  if (sums.error_squares - explained >= kUnexplained * sums.error_squares) return std::nullopt;
  return gain;
}

std::optional<FoundDamage> FindDamageToPart(const PartedOutput& output, int16_t number,
                                            const PartLimits& limits) {
  if (auto squeeze = FindSqueeze(output, number, limits)) return squeeze;
  const Part& part = output.parts[number];
  if (part.Excess() <= limits.pattern) return std::nullopt;
  // A small bias before a Sigmoid is a gain after it, so coarse probabilities get more room.
  const bool may_be_noise =
      part.holds_probabilities && limits.probability > 0 &&
      (part.sums.largest_excess <= limits.probability || part.Excess() <= limits.error);
  if (const std::optional<double> gain = FindGain(part.sums); gain && !may_be_noise) {
    return FoundDamage{v1::DAMAGE_GAIN, std::format("are {:.3g} times the reference's", *gain)};
  }
  return FindShift(output, number);
}

}  // namespace opgrid
