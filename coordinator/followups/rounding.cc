// Near a pole or a jump, rounding the inputs alone moves an output beyond any tolerance.

#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/verdict.h"

namespace opgrid {

Eventually<> ExcuseRounding(Cell& cell, const FollowUpContext& context) {
  v1::Result& result = cell.result;
  const v1::Precision precision = context.answers.AbilitiesOf(cell.toolchain).precision();
  if (result.verdict() != v1::VERDICT_MISMATCH || result.outputs().empty() || result.flaky() ||
      precision <= v1::PRECISION_FLOAT32) {
    return {};
  }
  v1::Derivation request;
  request.set_trial(cell.trial);
  request.mutable_rounding()->set_precision(precision);
  *request.mutable_rounding()->mutable_outputs() = result.outputs();
  const v1::Derived derived = TRY(context.answers.Derive(request));
  if (derived.has_failure()) {
    Overrule(result, v1::VERDICT_ERROR, derived.failure());
  } else if (derived.has_judged() && !IsFinding(derived.judged().verdict())) {
    Overrule(result, v1::VERDICT_INCONCLUSIVE,
             std::format("rounding to {} explains the difference", WordFor(precision)));
  }
  return {};
}

}  // namespace opgrid
