#pragma once

#include <span>
#include <string_view>

#include "graph/rewrites/term.h"

namespace opgrid {

/// An operator of one input of floats, in terms of others.
struct Formula {
  std::string_view op;
  Term (*build)(const Term& x, const NodeDraft& node);
  /// It is wrong for an infinity, where the operator is not.
  bool needs_finite_values = false;
  /// Another way in which it does less than the operator.
  std::string_view limit;
};

inline constexpr std::string_view kLimitOfAngles =
    "the error of such a Sin or Cos grows with its input, to 0.0001 at 1,000";

inline Expected<> ApplyFormula(std::span<const Formula> formulas, Replacement& with) {
  for (const Formula& formula : formulas) {
    if (formula.op != with.node().op_type()) continue;
    const Term x = TRY(FloatInput(with));
    if (formula.needs_finite_values) with.RestrictToFiniteValues();
    if (!formula.limit.empty()) with.Restrict(std::string(formula.limit));
    return formula.build(x, NodeDraft(with)).Give();
  }
  return Invalid("it has no such formula");
}

}  // namespace opgrid
