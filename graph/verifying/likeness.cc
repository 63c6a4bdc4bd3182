#include "graph/verifying/likeness.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "shared/compare/tensors.h"

namespace opgrid {
namespace {

TensorView ViewOf(const Value& tensor) {
  return {tensor.element(), tensor.shape, tensor.data.view, tensor.count()};
}

std::string DescribeForm(const Value& value) {
  return value.absent ? "absent" : DescribeType(value) + " " + DescribeShape(value);
}

}  // namespace

void Likeness::Add(const Likeness& other) {
  largest_error = std::max(largest_error, other.largest_error);
  if (other.kind <= kind) return;
  kind = other.kind;
  reason = other.reason;
}

Likeness CompareValues(const Value& expected, const Value& actual,
                       Tolerance (*tolerance)(bool is_half), bool is_half, double slack) {
  using enum Likeness::Kind;
  if (DescribeForm(expected) != DescribeForm(actual)) {
    return {kDifferent,
            std::format("is {} in place of {}", DescribeForm(actual), DescribeForm(expected))};
  }
  Likeness likeness;
  for (const auto& [a, b] : std::views::zip(expected.elements, actual.elements)) {
    likeness.Add(CompareValues(a, b, tolerance, is_half, slack));
  }
  if (!expected.IsTensor() || expected.data.view == actual.data.view) return likeness;
  if (!expected.IsNumeric()) return {kDifferent, "holds other strings"};

  const Difference difference = CompareTensors(
      ViewOf(expected), ViewOf(actual),
      {.tolerance = tolerance(is_half || expected.element().bits <= 16), .slack = slack});
  if (const std::optional<Reading>& worst = difference.worst) {
    const int digits = expected.IsFloat() ? 7 : 20;
    return {kDifferent, std::format("holds {:.{}g} in place of {:.{}g}", worst->actual, digits,
                                    worst->expected, digits)};
  }
  return {kWithinRounding, "", difference.figures ? difference.figures->largest_error() : 0};
}

}  // namespace opgrid
