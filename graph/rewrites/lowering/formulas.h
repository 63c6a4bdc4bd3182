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
};

inline Expected<> ApplyFormula(std::span<const Formula> formulas, Replacement& with) {
  for (const Formula& formula : formulas) {
    if (formula.op != with.node().op_type()) continue;
    const Term x = TRY(FloatInput(with));
    if (formula.needs_finite_values) with.RestrictToFiniteValues();
    return formula.build(x, NodeDraft(with)).Give();
  }
  return Invalid("it has no such formula");
}

}  // namespace opgrid
