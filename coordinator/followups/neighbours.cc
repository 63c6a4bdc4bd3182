// Cutting an operator out makes graph inputs and outputs of tensors that a compiler may only take
// inside a model, such as booleans, scalars, empty or 5-D ones. That is the cut's fault, not the
// operator's.

#include <array>
#include <format>

#include "coordinator/followups/model_and_cases.h"
#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/symptom.h"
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

struct Use {
  const v1::Model& model;
  const v1::Node& node;
};

/// The case's first use outside a subgraph.
std::optional<Use> FindUse(const v1::Plan& plan, const std::string& id) {
  for (const v1::Model& model : plan.models()) {
    for (const v1::Node& node : model.nodes()) {
      const bool is_use = node.case_id() == id || node.group_case_id() == id;
      if (is_use && !node.path().contains('/')) return Use{model, node};
    }
  }
  return std::nullopt;
}

/// Overrules the case's failure if it works there, or if that could not be tried.
Eventually<> TryNeighbourhoods(Cell& cell, const Use& use, const FollowUpContext& context) {
  v1::Derivation request;
  request.set_trial(use.model.trial());
  request.mutable_neighbourhood()->set_path(use.node.path());
  for (const uint32_t reach : kReaches) {
    request.mutable_neighbourhood()->set_reach(reach);
    const Attempt attempt = TRY(TryDerived(cell.toolchain, request, context));
    WarnIfUnanswered(cell.result, attempt.derived, "whether it works between its neighbours");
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
    if (Works(among.result.verdict()) || RanItsNodes(among.result)) {
      ExcuseFailureAlone(cell.result,
                         "it fails alone, but works between its neighbours from the model");
      break;
    }
  }
  return {};
}

}  // namespace

Eventually<> TryAmongNeighbours(Cell& cell, const FollowUpContext& context) {
  if (cell.single_case == nullptr || !IsRefusalOrCrash(cell.result)) return {};
  const v1::OddInput odd_input = cell.single_case->odd_input();
  const bool is_sensitive = context.answers.AbilitiesOf(cell.toolchain).context_sensitive();
  if (!is_sensitive && odd_input == v1::ODD_INPUT_UNSPECIFIED) return {};
  const std::optional<Use> use = FindUse(context.plan, cell.single_case->id());
  if (!use) return {};

  // The widest neighbourhood is the model itself, and it is run anyway.
  const v1::Result model = TRY(DecideCell(
      {.toolchain = cell.toolchain, .whole_model = &use->model, .trial = use->model.trial()},
      context));
  const v1::Result& whole = ResultOfNodes(model);
  if (Works(whole.verdict()) || RanItsNodes(whole)) {
    ExcuseFailureAlone(cell.result, "it fails alone, but works in the whole model");
    return {};
  }
  // Then the cut is not the cause.
  if (!is_sensitive && FailAlike(cell.result, whole)) return {};
  TRY(TryNeighbourhoods(cell, *use, context));
  if (IsFinding(cell.result.verdict()) && odd_input >= v1::ODD_INPUT_EMPTY &&
      !FailAlike(cell.result, whole)) {
    ExcuseFailureAlone(
        cell.result,
        std::format("cut out of its model it has {}, and the model does not fail in this way",
                    odd_input == v1::ODD_INPUT_NONE ? "no input" : "an empty input"));
  }
  return {};
}

}  // namespace opgrid
