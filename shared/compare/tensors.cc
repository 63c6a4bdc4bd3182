#include "shared/compare/tensors.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "shared/compare/model_output.h"
#include "shared/tensors/layout.h"

namespace opgrid {
namespace {

using Kind = ElementType::Kind;

constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

/// Toolchains add and drop dimensions of size 1, which moves no element.
bool ShapesAgree(const TensorView& expected, const TensorView& actual) {
  if (expected.elements == 0) return actual.elements == 0;
  const auto without_ones = std::views::filter([](int64_t size) { return size != 1; });
  return std::ranges::equal(expected.shape | without_ones, actual.shape | without_ones);
}

bool KindsAgree(const TensorView& expected, const TensorView& actual, bool shape_only) {
  for (const Kind kind : {Kind::kString, Kind::kComplex}) {
    if ((expected.type.kind == kind) != (actual.type.kind == kind)) return false;
  }
  // Many bindings return everything as float, but none returns floats as integers.
  return !shape_only || expected.IsDiscrete() || !actual.IsDiscrete();
}

/// Adds up how two tensors differ, number by number.
class Tally {
 public:
  Tally(const TensorView& expected, const TensorView& actual, const Allowance& allowance)
      : expected_(expected),
        actual_(actual),
        allowance_(allowance),
        mask_from_(MaskThreshold(expected)),
        absolute_(AbsoluteTolerance(allowance.tolerance, expected, mask_from_)) {
    if (!allowance.undecided.empty() || expected.type.bits > 32 || actual.type.bits > 32) {
      for (uint64_t index = 0; index < expected.Numbers(); ++index) Add(index);
      return;
    }
    expected.WithReader(
        [&](auto wanted) { actual.WithReader([&](auto given) { AddNarrow(wanted, given); }); });
  }

  Difference Summarise() const {
    if (!allowance_.tolerance.parts || expected_.type.kind == Kind::kComplex) return ByElement();
    if (!expected_.IsDiscrete()) {
      return JudgeByParts(expected_, actual_, allowance_, mask_from_, ByElement());
    }
    if (HoldsMagnitudes())
      return JudgeByParts(expected_, actual_, allowance_, mask_from_, {.figures = Figures()});
    // A model whose classes are nearly all right works, though rounding has flipped a few.
    const double share = static_cast<double>(wrong_) / static_cast<double>(expected_.elements);
    const double of_foreground = wrong_ == 0 ? 0 : WrongShareOfForeground();
    const bool works = share <= allowance_.tolerance.flips && wrong_not_finite_ == 0 &&
                       of_foreground <= allowance_.tolerance.parts->error;
    Difference difference = works ? Difference{.figures = Figures()} : ByElement();
    difference.error = std::max(share, of_foreground);
    return difference;
  }

 private:
  /// Pixels or sound samples, which rounding moves by a little. Classes are few, or have wide
  /// types.
  bool HoldsMagnitudes() const {
    constexpr size_t kMostClasses = 32;
    if (allowance_.tolerance.flips == 0 || expected_.data.size() > 2 * expected_.elements)
      return false;
    std::set<Number> levels;
    for (uint64_t at = 0; at < expected_.elements && levels.size() <= kMostClasses; ++at)
      levels.insert(expected_.At(at));
    return levels.size() > kMostClasses;
  }

  /// Most of a segmentation is background, so an empty one has few wrong elements.
  double WrongShareOfForeground() const {
    constexpr double kFewestInForeground = 8;
    // This finds the value that over half of the elements have, if there is one.
    Number background = 0;
    for (uint64_t at = 0, lead = 0; at < expected_.elements; ++at) {
      if (lead == 0) background = expected_.At(at);
      lead = expected_.At(at) == background ? lead + 1 : lead - 1;
    }
    double foreground = 0;
    double wrong = 0;
    for (uint64_t at = 0; at < expected_.elements; ++at) {
      const std::optional<Reading> reading = Read(at);
      if (!reading || expected_.At(at) == background) continue;
      ++foreground;
      wrong += reading->IsWrong() ? 1 : 0;
    }
    return wrong / std::max(foreground, kFewestInForeground);
  }

  Difference ByElement() const {
    Difference difference{.figures = Figures()};
    const Number overall = std::sqrt(error_squares_ / expected_squares_);
    const Tolerance& tolerance = allowance_.tolerance;
    // Complex values are not divided into parts.
    const bool is_one_part = tolerance.parts && expected_.type.kind == Kind::kComplex;
    const bool is_off_overall =
        !expected_.IsDiscrete() &&
        overall > (is_one_part ? tolerance.parts->error : tolerance.overall) &&
        largest_error_ > allowance_.tolerance.floor + allowance_.slack;
    if (wrong_ == 0 && !is_off_overall) return difference;

    difference.verdict = v1::VERDICT_MISMATCH;
    if (wrong_ > 0) difference.worst = Read(worst_);
    difference.message =
        wrong_ > 0 ? DescribeWorst()
                   : std::format("the error's norm is {:.3g} of the reference's", overall);
    // The similarity leaves out what is not finite, so it would then flatter.
    if (!expected_.IsDiscrete() && wrong_not_finite_ == 0) {
      difference.message +=
          std::format("; cosine similarity {:.4f}", difference.figures->cosine_similarity());
    }
    if (const std::string_view excuse = Excuse(); !excuse.empty()) {
      difference.verdict = v1::VERDICT_INCONCLUSIVE;
      difference.message = std::format("{}: {}", excuse, difference.message);
    } else {
      difference.profile = Profile();
    }
    return difference;
  }

  /// Nothing for an element that is not judged.
  std::optional<Reading> Read(uint64_t index) const {
    const uint64_t element = index / expected_.NumbersPerElement();
    if (!allowance_.undecided.empty() && allowance_.undecided[element] != 0) return std::nullopt;
    const Number want = expected_.At(index);
    Number got = actual_.At(index);
    // OpenCV and others write true as 255.
    if (expected_.type.kind == Kind::kBool && actual_.IsDiscrete()) got = got != 0 ? 1 : 0;

    if (StaysAMask(want, got)) return Reading{element, want, got, 0, 0};
    if (std::isfinite(want) && std::isfinite(got)) {
      return Reading{element, want, got, std::abs(got - want), Allowed(want)};
    }
    const bool matches = want == got || (std::isnan(want) && std::isnan(got));
    return Reading{element, want, got, matches ? 0 : kInfinity, 0};
  }

  /// In a whole model, the lowest value that the precision has hides others just as well.
  bool StaysAMask(Number want, Number got) const {
    const Tolerance& tolerance = allowance_.tolerance;
    return tolerance.parts && -want >= std::max<Number>(mask_from_, tolerance.largest_value) &&
           -got >= tolerance.largest_value * (1 - tolerance.of_mask);
  }

  void Add(uint64_t index) {
    const std::optional<Reading> reading = Read(index);
    if (!reading) return;
    const auto& [element, want, got, error, allowed] = *reading;
    if (std::isfinite(got) && std::abs(want) < mask_from_) {
      largest_error_ = std::max(largest_error_, error);
      error_squares_ += error * error;
      expected_squares_ += want * want;
      actual_squares_ += got * got;
      products_ += want * got;
    }
    if (!reading->IsWrong()) return;
    if (std::abs(want) > allowance_.tolerance.largest_value) ++wrong_out_of_range_;
    if (!std::isfinite(want) || !std::isfinite(got)) ++wrong_not_finite_;
    if (++wrong_ == 1 || error > worst_error_) {
      worst_error_ = error;
      worst_ = index;
    }
  }

  /// The same as Add for every index, for types that a double holds exactly. What is plainly right
  /// is only summed; all else is left to Add.
  void AddNarrow(auto wanted, auto given) {
    const auto mask_from = static_cast<double>(mask_from_);
    const bool is_exact = expected_.IsDiscrete();
    const double plainly_absolute = is_exact
                                        ? std::numeric_limits<double>::min()
                                        : static_cast<double>(allowance_.slack + absolute_) / 2;
    const double plainly_relative = is_exact ? 0 : allowance_.tolerance.relative / 2;
    double largest_error = 0;
    double error_squares = 0;
    double expected_squares = 0;
    double actual_squares = 0;
    double products = 0;
    for (uint64_t index = 0, end = expected_.elements; index < end; ++index) {
      const double want = wanted(index);
      const double got = given(index);
      const double error = std::abs(got - want);
      // Neither holds for a NaN or an infinity.
      if (std::abs(want) < mask_from &&
          error < plainly_absolute + plainly_relative * std::abs(want)) {
        largest_error = std::max(largest_error, error);
        error_squares += error * error;
        expected_squares += want * want;
        actual_squares += got * got;
        products += want * got;
      } else {
        Add(index);
      }
    }
    largest_error_ = std::max<Number>(largest_error_, largest_error);
    error_squares_ += error_squares;
    expected_squares_ += expected_squares;
    actual_squares_ += actual_squares;
    products_ += products;
  }

  /// A second pass, which only a mismatch pays for.
  v1::ErrorProfile Profile() const {
    ErrorProfiler profiler(expected_, actual_);
    for (uint64_t index = 0; index < expected_.Numbers(); ++index) {
      if (const std::optional<Reading> reading = Read(index)) profiler.Add(*reading);
    }
    return profiler.profile();
  }

  Number Allowed(Number want) const {
    const Tolerance& tolerance = allowance_.tolerance;
    if (expected_.IsDiscrete()) return allowance_.slack;
    if (std::abs(want) >= mask_from_) return allowance_.slack + tolerance.of_mask * std::abs(want);
    return allowance_.slack + absolute_ + tolerance.relative * std::abs(want);
  }

  /// Only for a case, which asks who is to blame. A whole model is ruined all the same.
  std::string_view Excuse() const {
    if (allowance_.tolerance.parts) return "";
    if (wrong_ > 0 && wrong_ == wrong_out_of_range_)
      return "the values exceed the precision's range";
    const double flips = allowance_.tolerance.flips * static_cast<double>(expected_.elements);
    if (expected_.IsDiscrete() && static_cast<double>(wrong_) <= std::ceil(flips)) {
      return "rounding at this precision can flip as many";
    }
    return "";
  }

  std::string DescribeWorst() const {
    const uint64_t element = worst_ / expected_.NumbersPerElement();
    const int digits = expected_.IsDiscrete() ? 20 : 6;
    return std::format("{} of {} values are wrong; at {} it gives {:.{}g}, not {:.{}g}", wrong_,
                       expected_.Numbers(), FormatShape(IndexOfElement(element, expected_.shape)),
                       actual_.At(worst_), digits, expected_.At(worst_), digits);
  }

  v1::ErrorFigures Figures() const {
    const Number norms = std::sqrt(expected_squares_) * std::sqrt(actual_squares_);
    const Number both_zero = expected_squares_ == actual_squares_ ? 1 : 0;
    v1::ErrorFigures figures;
    figures.set_largest_error(static_cast<double>(largest_error_));
    figures.set_cosine_similarity(static_cast<double>(norms > 0 ? products_ / norms : both_zero));
    figures.set_elements(expected_.Numbers());
    figures.set_elements_outside_tolerance(wrong_);
    figures.set_elements_not_finite(wrong_not_finite_);
    return figures;
  }

  const TensorView& expected_;
  const TensorView& actual_;
  const Allowance& allowance_;
  const Number mask_from_;
  const Number absolute_;

  uint64_t wrong_ = 0;
  uint64_t wrong_out_of_range_ = 0;
  uint64_t wrong_not_finite_ = 0;
  uint64_t worst_ = 0;
  Number worst_error_ = 0;
  Number largest_error_ = 0;
  Number error_squares_ = 0;
  Number expected_squares_ = 0;
  Number actual_squares_ = 0;
  Number products_ = 0;
};

bool IsFinite(const TensorView& tensor) {
  return tensor.type.kind != Kind::kFloat ||
         std::ranges::all_of(std::views::iota(uint64_t{0}, tensor.elements),
                             [&](uint64_t at) { return std::isfinite(tensor.At(at)); });
}

Difference ByShape(v1::Verdict verdict, std::string message = "") {
  return {.verdict = verdict, .message = std::move(message), .checked = v1::CHECKED_SHAPE};
}

}  // namespace

Difference CompareTensors(const TensorView& expected, const TensorView& actual,
                          const Allowance& allowance) {
  if (allowance.shape_only && IsFinite(expected) && !IsFinite(actual)) {
    Difference difference =
        ByShape(v1::VERDICT_MISMATCH,
                "it holds NaN or an infinity, and the reference's random values do not");
    difference.wrong_part.emplace().set_damage(v1::DAMAGE_NOT_FINITE);
    difference.wrong_part->set_error(INFINITY);
    return difference;
  }
  if (!ShapesAgree(expected, actual)) {
    Difference difference = ByShape(
        v1::VERDICT_MISMATCH, std::format("its shape is {}, not {}", FormatShape(actual.shape),
                                          FormatShape(expected.shape)));
    difference.profile = ProfileOfShapes(expected, actual);
    return difference;
  }
  if (expected.elements == 0) return {};
  if (!KindsAgree(expected, actual, allowance.shape_only)) {
    return ByShape(v1::VERDICT_MISMATCH,
                   std::format("its type is {}, not {}", actual.type.name, expected.type.name));
  }
  if (allowance.shape_only) return ByShape(v1::VERDICT_PASS);
  if (expected.type.kind != Kind::kString) return Tally(expected, actual, allowance).Summarise();
  if (expected.data == actual.data) return {};
  return {v1::VERDICT_MISMATCH, "its strings are wrong"};
}

}  // namespace opgrid
