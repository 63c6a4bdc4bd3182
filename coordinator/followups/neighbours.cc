// Cutting an operator out makes graph inputs and outputs of tensors that a compiler may only take
// inside a model, such as booleans or 5-D ones. That is the cut's fault, not the operator's.

#include <array>

#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Next to a Not or a Transpose, the awkward tensor would still be at the edge.
constexpr std::array kReaches = {1U, 3U};

bool IsRefusalOrCrash(const v1::Result& result) {
  return (result.verdict() == v1::VERDICT_UNSUPPORTED || result.verdict() == v1::VERDICT_CRASH) &&
         result.refused_for() == v1::REFUSED_FOR_UNSPECIFIED && !result.flaky() &&
         !result.transient();
}

bool GotThrough(const v1::Result& result) {
  return Works(result.verdict()) ||
         (result.verdict() == v1::VERDICT_INCONCLUSIVE && result.stage() == v1::STAGE_COMPARE);
}

/// Around the case's first use outside a subgraph.
std::optional<v1::Derivation> RequestNeighbourhood(const v1::Plan& plan, const std::string& id) {
  for (const v1::Model& model : plan.models()) {
    for (const v1::Node& node : model.nodes()) {
      if ((node.case_id() != id && node.group_case_id() != id) || node.path().contains('/')) {
        continue;
      }
      v1::Derivation request;
      request.set_trial(model.trial());
      request.mutable_neighbourhood()->set_path(node.path());
      return request;
    }
  }
  return std::nullopt;
}

}  // namespace

Eventually<> TryAmongNeighbours(Cell& cell, const FollowUpContext& context) {
  if (cell.single_case == nullptr || !IsRefusalOrCrash(cell.result) ||
      !context.answers.AbilitiesOf(cell.toolchain).context_sensitive()) {
    return {};
  }
  std::optional<v1::Derivation> request =
      RequestNeighbourhood(context.plan, cell.single_case->id());
  if (!request) return {};
  // The widest neighbourhood is the model itself, and it is run anyway.
  if (GotThrough(TRY(context.answers.Run(cell.toolchain, request->trial())))) {
    Overrule(cell.result, v1::VERDICT_INCONCLUSIVE, "it fails alone, but works in the whole model");
    return {};
  }
  for (const uint32_t reach : kReaches) {
    request->mutable_neighbourhood()->set_reach(reach);
    const Attempt attempt = TRY(TryDerived(cell.toolchain, *request, context));
    if (attempt.derived.has_obstacle()) break;

    Cell among = cell;
    among.packer = nullptr;
    among.trial = attempt.derived.trial();
    among.result = attempt.result;
    for (const FollowUp<Cell> follow_up : {ConvertVersion, WrapInContext, ExcuseRounding}) {
      TRY(follow_up(among, context));
    }
    if (among.result.verdict() == v1::VERDICT_ERROR) {
      Overrule(cell.result, v1::VERDICT_ERROR, among.result.message());
      break;
    }
    if (GotThrough(among.result)) {
      Overrule(cell.result, v1::VERDICT_INCONCLUSIVE,
               "it fails alone, but works between its neighbours from the model");
      break;
    }
  }
  return {};
}

}  // namespace opgrid
