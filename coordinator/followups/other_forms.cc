// A toolchain that turns a case away for its version, or for having nothing to accelerate, has said
// nothing about the operator. Another form of the case then gives the verdict.

#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

bool IsRefusedFor(const v1::Result& result, v1::RefusedFor reason) {
  return result.verdict() == v1::VERDICT_UNSUPPORTED && result.refused_for() == reason;
}

void Adopt(Cell& cell, const std::string& trial, v1::Result result, v1::Via via) {
  *result.mutable_as_written() =
      cell.result.has_as_written() ? cell.result.as_written() : cell.result;
  result.set_via(via);
  result.set_form(trial);
  cell.result = std::move(result);
  cell.trial = trial;
}

/// A rule on a command's output says that something ran on the CPU, but not what.
bool MayBeTheGlue(const v1::Result& result) {
  return IsFinding(result.verdict()) ||
         (result.verdict() == v1::VERDICT_FALLBACK && result.on_cpu().empty());
}

bool ClearsTheGlue(const v1::Result& glue, const v1::Result& wrapped) {
  return glue.verdict() == v1::VERDICT_PASS ||
         (glue.verdict() == v1::VERDICT_FALLBACK && IsFinding(wrapped.verdict()));
}

v1::Derivation RequestConversion(const std::string& trial, const v1::Abilities& abilities) {
  v1::Derivation request;
  request.set_trial(trial);
  request.mutable_conversion()->set_lowest_opset(abilities.lowest_opset());
  request.mutable_conversion()->set_highest_opset(abilities.highest_opset());
  request.mutable_conversion()->set_highest_ir(abilities.highest_ir());
  return request;
}

}  // namespace

Eventually<> ConvertVersion(Cell& cell, const FollowUpContext& context) {
  if (cell.whole_model != nullptr || !IsRefusedFor(cell.result, v1::REFUSED_FOR_VERSION)) {
    return {};
  }
  const v1::Derivation request =
      RequestConversion(cell.trial, context.answers.AbilitiesOf(cell.toolchain));
  Attempt attempt = TRY(TryOtherForm(cell, request, context));

  const v1::Derived& derived = attempt.derived;
  if (!derived.has_trial() && cell.result.packed()) {
    // The refusal is about to be the verdict, so it must be the case's own.
    cell.result = TRY(context.answers.Run(cell.toolchain, cell.trial));
    return ConvertVersion(cell, context);
  }
  if (derived.has_missing_operator()) {
    Overrule(cell.result, v1::VERDICT_UNSUPPORTED, derived.missing_operator());
  } else if (derived.has_obstacle()) {
    Overrule(cell.result, v1::VERDICT_INCONCLUSIVE,
             "its version was refused, and opgrid cannot convert it: " + derived.obstacle());
  } else {
    Adopt(cell, derived.trial(), std::move(attempt.result), v1::VIA_CONVERTED);
    if (IsRefusedFor(cell.result, v1::REFUSED_FOR_VERSION)) {
      Overrule(cell.result, v1::VERDICT_INCONCLUSIVE, "the recipe's versions were refused too");
    }
  }
  return {};
}

Eventually<> TryModelConverted(Cell& cell, const FollowUpContext& context) {
  if (cell.whole_model == nullptr || !IsRefusedFor(cell.result, v1::REFUSED_FOR_VERSION)) return {};
  const v1::Derived derived = TRY(context.answers.Derive(
      RequestConversion(cell.trial, context.answers.AbilitiesOf(cell.toolchain))));
  if (!derived.has_trial()) {
    cell.result.add_warnings("opgrid cannot convert it: " + derived.obstacle() +
                             derived.missing_operator() + derived.failure());
    return {};
  }
  Cell converted = cell;
  converted.trial = derived.trial();
  v1::Result& result = *cell.result.mutable_converted() = TRY(DecideCell(converted, context));
  result.set_via(v1::VIA_CONVERTED);
  return {};
}

Eventually<> WrapInContext(Cell& cell, const FollowUpContext& context) {
  if (cell.whole_model != nullptr || !IsRefusedFor(cell.result, v1::REFUSED_FOR_CONTEXT)) {
    return {};
  }
  std::string obstacle;
  // Only the first shows where the operator is placed in a real model.
  for (const v1::Wrapping wrapping : {v1::WRAPPING_BETWEEN, v1::WRAPPING_BESIDE}) {
    v1::Derivation request;
    request.set_trial(cell.trial);
    request.set_wrapping(wrapping);
    Attempt attempt = TRY(TryOtherForm(cell, request, context));
    v1::Result& result = attempt.result;
    if (attempt.derived.has_obstacle()) {
      obstacle = "it cannot be wrapped: " + attempt.derived.obstacle();
      continue;
    }
    if (result.refused_for() != v1::REFUSED_FOR_UNSPECIFIED) {
      obstacle = "its wrapped form was turned away too";
      continue;
    }
    if (MayBeTheGlue(result)) {
      const v1::Result glue =
          TRY(context.answers.Run(cell.toolchain, attempt.derived.glue_trial()));
      if (glue.verdict() == v1::VERDICT_ERROR) {
        result = glue;
      } else if (!ClearsTheGlue(glue, result)) {
        obstacle = std::format("the wrapping alone is {}", WordFor(glue.verdict()));
        continue;
      }
    }
    Adopt(cell, attempt.derived.trial(), std::move(result), v1::VIA_WRAPPED);
    return {};
  }
  Overrule(cell.result, v1::VERDICT_INCONCLUSIVE, "it needs context, and " + obstacle);
  return {};
}

}  // namespace opgrid
