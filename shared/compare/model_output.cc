#include "shared/compare/model_output.h"

#include <format>
#include <numeric>
#include <ranges>

#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/compare/damage.h"
#include "shared/compare/local_damage.h"
#include "shared/compare/scales.h"

namespace opgrid {
namespace {

std::vector<double> ReadAll(const TensorView& tensor) {
  return tensor.WithReader([&](auto read) {
    return std::vector<double>(std::from_range, std::views::iota(uint64_t{0}, tensor.elements) |
                                                    std::views::transform(read));
  });
}

PartedOutput ReadParts(const TensorView& expected, const TensorView& actual,
                       const Allowance& allowance, Number mask_from) {
  // A few units in the last place of float32.
  constexpr double kRounding = 1e-6;
  std::vector<double> want = ReadAll(expected);
  std::vector<double> got = ReadAll(actual);
  double largest = 0;
  for (size_t at = 0; at < want.size(); ++at) {
    const bool is_undecided = !allowance.undecided.empty() && allowance.undecided[at] != 0;
    if (is_undecided || !(std::abs(want[at]) < mask_from) || !std::isfinite(got[at])) {
      want[at] = NAN;
    } else {
      largest = std::max(largest, std::abs(want[at]));
    }
  }
  const Tolerance& tolerance = allowance.tolerance;
  // A tiny probability is as good as 0. Other tiny outputs are all that their model gives.
  constexpr double kMostOfLargest = 0.01;
  const bool has_probabilities = std::ranges::contains(allowance.pieces.are_probabilities, true);
  const double floor =
      has_probabilities ? tolerance.floor
                        : std::min(tolerance.floor, std::max(kMostOfLargest * largest, kRounding));
  return PartedOutput::Divide(std::move(want), std::move(got), expected.shape, allowance.pieces,
                              allowance.slack + std::max(floor, kRounding * largest),
                              *tolerance.parts);
}

v1::WrongPart Locate(const PartedOutput& output, int16_t part, const FoundDamage& damage) {
  v1::WrongPart wrong;
  wrong.set_damage(damage.kind);
  wrong.mutable_begin()->resize(static_cast<int>(output.shape.size()), 0);
  wrong.mutable_end()->resize(static_cast<int>(output.shape.size()), 1);
  const std::vector<Axis> axes = AxesOf(output.shape);
  Sums sums;
  for (size_t at = 0; at < output.want.size(); ++at) {
    if (output.part_of[at] != part || (damage.covers && !damage.covers(at))) continue;
    for (const Axis& axis : axes) {
      const auto index = static_cast<int64_t>(axis.IndexOf(at));
      int64_t& begin = wrong.mutable_begin()->at(static_cast<int>(axis.number));
      int64_t& end = wrong.mutable_end()->at(static_cast<int>(axis.number));
      begin = sums.count == 0 ? index : std::min(begin, index);
      end = std::max(end, index + 1);
    }
    sums.Add(at, output.want[at], output.got[at], 0);
  }
  const double least = output.slack * output.slack * sums.count;
  wrong.set_error(damage.covers ? std::sqrt(sums.error_squares / std::max(sums.want_squares, least))
                                : output.parts[part].Error());
  return wrong;
}

/// "the values at [:, :, 4:85]", as NumPy writes a slice.
std::string NameValues(const v1::WrongPart& wrong, std::span<const int64_t> shape) {
  std::vector<std::string> slices;
  for (const auto [begin, end, size] : std::views::zip(wrong.begin(), wrong.end(), shape)) {
    if (end - begin == size) {
      slices.emplace_back(":");
    } else {
      slices.push_back(end - begin == 1 ? std::to_string(begin) : std::format("{}:{}", begin, end));
    }
  }
  if (std::ranges::count(slices, ":") == std::ssize(slices)) return "its values";
  return std::format("the values at [{}]", Join(slices));
}

/// Shows each element against what its part's bound comes to for one element.
void AddProfile(const PartedOutput& output, const TensorView& expected, const TensorView& actual,
                double bound, Difference& difference) {
  ErrorProfiler profiler(expected, actual);
  uint64_t wrong = 0;
  for (size_t at = 0; at < output.want.size(); ++at) {
    if (output.part_of[at] == PartedOutput::kNotJudged) continue;
    const double want = output.want[at];
    const double scale = std::max(output.parts[output.part_of[at]].Typical(), std::abs(want));
    const Reading reading{at, want, output.got[at], std::abs(output.got[at] - want),
                          output.slack + (bound * scale)};
    wrong += reading.IsWrong() ? 1 : 0;
    profiler.Add(reading);
  }
  difference.profile = profiler.profile();
  difference.figures->set_elements_outside_tolerance(wrong);
}

}  // namespace

Difference JudgeByParts(const TensorView& expected, const TensorView& actual,
                        const Allowance& allowance, Number mask_from, Difference by_element) {
  Difference difference = std::move(by_element);
  if (const uint64_t count = difference.figures->elements_not_finite(); count > 0) {
    v1::WrongPart& wrong = difference.wrong_part.emplace();
    wrong.set_damage(v1::DAMAGE_NOT_FINITE);
    wrong.mutable_begin()->resize(static_cast<int>(expected.shape.size()), 0);
    wrong.mutable_end()->Assign(expected.shape.begin(), expected.shape.end());
    wrong.set_error(INFINITY);
    difference.error = INFINITY;
    return difference;
  }
  const PartLimits& limits = *allowance.tolerance.parts;
  const PartedOutput output = ReadParts(expected, actual, allowance, mask_from);
  std::vector<int16_t> worst_first(output.parts.size());
  std::ranges::iota(worst_first, int16_t{0});
  std::ranges::stable_sort(worst_first, std::greater(),
                           [&](int16_t part) { return output.parts[part].Excess(); });
  if (worst_first.empty()) return difference;
  difference.error = std::ranges::max(output.parts | std::views::transform(&Part::Error));

  int16_t wrong = worst_first.front();
  std::optional<FoundDamage> damage;
  for (const int16_t part : worst_first) {
    damage = FindDamageToPart(output, part, limits);
    if (!damage) damage = FindLocalDamage(output, part, limits);
    if (!damage) continue;
    wrong = part;
    break;
  }
  if (!damage && output.parts[wrong].Excess() <= limits.error) return difference;

  difference.wrong_part = Locate(output, wrong, damage.value_or(FoundDamage()));
  const std::string values = NameValues(*difference.wrong_part, expected.shape);
  const std::string error = FormatShare(difference.wrong_part->error());
  const std::string message =
      damage ? std::format("{} {} ({} error)", values, damage->description, error)
             : std::format("{} have an error of {}, and the bound is {}", values, error,
                           FormatShare(limits.error));
  if (difference.verdict == v1::VERDICT_MISMATCH) {
    if (damage) difference.message = std::format("{}; {}", message, difference.message);
    return difference;
  }
  difference.verdict = v1::VERDICT_MISMATCH;
  difference.message =
      std::format("{}; cosine similarity {:.4f}", message, difference.figures->cosine_similarity());
  AddProfile(output, expected, actual, damage ? limits.pattern : limits.error, difference);
  return difference;
}

}  // namespace opgrid
