#include "graph/deriving/ranges.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <ranges>

#include "graph/core/operators.h"
#include "graph/sharding/sensitivity.h"
#include "shared/base/text.h"
#include "shared/compare/scales.h"
#include "shared/compare/tolerance.h"
#include "shared/models/traversal.h"
#include "shared/results/precision.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Values whose whole range has fewer steps than this are lost.
constexpr double kFewestSteps = 8;

/// It includes 0, as a quantiser's does.
struct Range {
  void Add(double value) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    low = std::min(low, std::max(value, -kLargest));
    high = std::max(high, std::min(value, kLargest));
  }
  double Width() const { return high - low; }
  double Magnitude() const { return std::max(-low, high); }
  double Step() const { return Width() / CountSteps(precision); }
  bool IsLostIn(const Range& whole) const {
    return Width() > 0 && Width() < kFewestSteps * whole.Step();
  }

  v1::Precision precision = v1::PRECISION_INT8;
  double low = 0;
  double high = 0;
};

Range RangeOf(const std::vector<double>& values, v1::Precision precision = v1::PRECISION_INT8) {
  Range range{precision};
  for (const double value : values) {
    if (!std::isnan(value)) range.Add(value);
  }
  return range;
}

bool IsFloatTensor(const Datum& datum) { return !datum.missing && datum.value().IsFloat(); }

std::optional<RangeRisk> FindMask(const std::vector<double>& values, const Range& whole,
                                  std::string_view constant) {
  constexpr double kLeastShare = 0.01;
  Range rest;
  double masked = 0;
  for (const double value : values) {
    if (value <= whole.low / 4) {
      ++masked;
    } else {
      rest.Add(value);
    }
  }
  // A few huge values are a pole, which other data may avoid.
  if (!rest.IsLostIn(whole) || masked < kLeastShare * static_cast<double>(values.size())) {
    return std::nullopt;
  }
  return RangeRisk{std::format(
      "puts a mask of {:.2g}{} beside values up to {:.3g}, and one {} step is then {:.2g}",
      whole.low, constant.empty() ? "" : std::format(" (the constant '{}')", constant),
      rest.Magnitude(), WordFor(whole.precision), whole.Step())};
}

std::string DescribeJoin(std::string_view what, const Range& whole, double small) {
  return std::format(
      "{} values up to {:.3g} with values up to {:.3g}, and one {} step is then {:.3g}", what,
      whole.Magnitude(), small, WordFor(whole.precision), whole.Step());
}

std::optional<RangeRisk> CheckSteps(const Step& step, Scope& scope, v1::Precision precision,
                                    std::string_view constant) {
  const Value& output = scope.Find(step.exposed[0]).value();
  const std::string_view op = StandardOp(*step.node);
  // Any other such node only passes on what an earlier one has made.
  if (OnlyMovesData(*step.node) && op != "Concat" && op != "Where") return std::nullopt;
  const std::vector<double> values = Numbers(output);
  const Range whole = RangeOf(values, precision);
  if (auto mask = FindMask(values, whole, constant)) return mask;
  if (op == "Concat") {
    for (const std::string_view name : step.reads) {
      const Range piece = RangeOf(Numbers(scope.Find(name).value()));
      if (piece.IsLostIn(whole)) {
        return RangeRisk{.cause = DescribeJoin("joins", whole, piece.Magnitude()), .rank = 1};
      }
    }
  }
  const std::optional<SmallChannels> channels = FindSmallChannels(values, output.shape);
  if (!channels || !Range{.high = channels->small}.IsLostIn(whole)) return std::nullopt;
  return RangeRisk{.cause = DescribeJoin("mixes channels of", whole, channels->small), .rank = 2};
}

/// The largest sum of squares that the operator may form on its way. 0 for most operators.
double LargestSumOfSquares(const Step& step, Scope& scope) {
  const std::string_view op = StandardOp(*step.node);
  if (op == "ReduceL2") return std::pow(LargestMagnitude(scope.Find(step.exposed[0]).value()), 2);
  if (!op.ends_with("Normalization") || op == "BatchNormalization") return 0;
  // It is at least the largest square, whichever axes are summed.
  const Datum& input = scope.Find(step.node->input(0));
  return IsFloatTensor(input) ? std::pow(LargestMagnitude(input.value()), 2) : 0;
}

std::optional<RangeRisk> CheckFloat16(const Step& step, Scope& scope) {
  const std::string past = std::format("past the {} of float16", kLargestFloat16);
  for (const std::string_view name : step.reads) {
    const Datum& input = scope.Find(name);
    const double magnitude = IsFloatTensor(input) ? LargestMagnitude(input.value()) : 0;
    if (magnitude <= kLargestFloat16) continue;
    // An earlier node has the blame for a value that it computed.
    if (!input.operand.constant) return std::nullopt;
    return RangeRisk{std::format("overflows: its constant '{}' reaches {:.2g}, {}",
                                 Shorten(name, 80), magnitude, past),
                     true, 1};
  }
  if (const double magnitude = LargestMagnitude(scope.Find(step.exposed[0]).value());
      magnitude > kLargestFloat16) {
    return RangeRisk{std::format("overflows: its values reach {:.2g}, {}", magnitude, past)};
  }
  const double squares = LargestSumOfSquares(step, scope);
  if (squares <= kLargestFloat16) return std::nullopt;
  return RangeRisk{std::format("overflows: its sum of squares reaches {:.2g}, {}", squares, past),
                   true, 1};
}

}  // namespace

std::optional<RangeRisk> RangeChecker::Check(const Step& step, Scope& scope) {
  if (step.exposed.empty()) return std::nullopt;
  const Datum& output = scope.Find(step.exposed[0]);
  if (!IsFloatTensor(output) || output.operand.constant) return std::nullopt;
  if (precision_ == v1::PRECISION_FLOAT16) return CheckFloat16(step, scope);
  if (!IsQuantised(precision_)) return std::nullopt;
  return CheckSteps(step, scope, precision_, FollowConstant(step, scope).name);
}

RangeChecker::Constant RangeChecker::FollowConstant(const Step& step, Scope& scope) {
  const auto magnitude_of = [&](std::string_view name) {
    return RangeOf(Numbers(scope.Find(name).value())).Magnitude();
  };
  Constant largest;
  for (const std::string_view name : step.reads) {
    Constant source = constants_[name];
    if (IsFloatTensor(scope.Find(name)) && scope.Find(name).operand.constant) {
      source = {Shorten(name, 80), magnitude_of(name)};
    }
    if (source.magnitude > largest.magnitude) largest = source;
  }
  const double own = magnitude_of(step.exposed[0]);
  const bool shows = own > largest.magnitude / 4 && own < largest.magnitude * 4;
  return constants_[step.exposed[0]] = shows ? largest : Constant();
}

std::vector<std::pair<double, double>> RangesOfChannels(const Value& tensor) {
  const bool is_map = tensor.shape.size() >= 4;
  const size_t count =
      tensor.shape.empty() ? 1 : tensor.shape[is_map ? 1 : tensor.shape.size() - 1];
  const size_t plane = is_map ? tensor.count() / tensor.shape[0] / count : 1;
  std::vector<Range> ranges(count);
  for (const auto [at, value] : std::views::enumerate(Numbers(tensor))) {
    if (!std::isnan(value)) ranges[at / plane % count].Add(value);
  }
  return {std::from_range, ranges | std::views::transform([](const Range& each) {
                             return std::pair(each.low, each.high);
                           })};
}

std::string DescribeUnevenness(const Value& tensor, v1::Precision precision) {
  constexpr double kFarWider = 8;
  constexpr double kFarAboveMost = 32;
  if (!IsQuantised(precision)) return "";
  std::vector<double> widths;
  for (const auto& [low, high] : RangesOfChannels(tensor)) widths.push_back(std::max(-low, high));
  const auto widest = std::ranges::max_element(widths) - widths.begin();
  const double largest = widths[widest];
  const auto middle_of = [](std::vector<double> numbers) {
    std::erase_if(numbers, [](double each) { return !(each > 0); });
    std::ranges::nth_element(numbers, numbers.begin() + (std::ssize(numbers) / 2));
    return numbers.empty() ? INFINITY : numbers[numbers.size() / 2];
  };
  if (const double usual = middle_of(widths); largest > kFarWider * usual) {
    return std::format(
        "gives one channel that is far wider than the rest: channel {} reaches {:.3g}, and most "
        "reach {:.3g}",
        widest, largest, usual);
  }
  const double usual = middle_of(
      {std::from_range,
       Numbers(tensor) | std::views::transform([](double each) { return std::abs(each); })});
  if (largest <= kFarAboveMost * usual) return "";
  return std::format("gives a few values up to {:.3g}, while most are near {:.2g}", largest, usual);
}

Value FitIntoRange(const Value& tensor, v1::Precision precision, bool saturates) {
  const std::vector<double> values = Numbers(tensor);
  const Range range = RangeOf(values, precision);
  return MakeTensor(tensor.type, tensor.shape, [&](size_t at) -> Number {
    const double value = values[at];
    if (IsQuantised(precision)) {
      const double step = range.Step();
      return std::clamp(std::round(value / step) * step, range.low, range.high);
    }
    if (!(std::abs(value) > kLargestFloat16)) return value;
    return std::copysign(saturates ? kLargestFloat16 : std::numeric_limits<double>::infinity(),
                         value);
  });
}

}  // namespace opgrid
