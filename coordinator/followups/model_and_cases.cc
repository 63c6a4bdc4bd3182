#include "coordinator/followups/model_and_cases.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "coordinator/followups/questions.h"
#include "coordinator/followups/verdict_follow_ups.h"
#include "shared/results/nodes.h"
#include "shared/results/symptom.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// A rule on a command's output says that something ran on the CPU, but not what.
bool KnowsPlacement(const v1::Result& whole) {
  if (!whole.on_cpu().empty() || whole.verdict() == v1::VERDICT_PASS) return true;
  return RanItsNodes(whole) && whole.verdict() != v1::VERDICT_FALLBACK;
}

/// Null unless the culprit is one node, which fails as a case would hold it.
const v1::Node* FindLoneNode(const v1::Model& model, const v1::Culprit& culprit) {
  if (culprit.paths_size() != 1 || !IsFinding(culprit.result().verdict()) ||
      culprit.needs_dynamic_shapes() || culprit.needs_folded_nodes()) {
    return nullptr;
  }
  const auto node = std::ranges::find(model.nodes(), culprit.paths(0), &v1::Node::path);
  return node == model.nodes().end() ? nullptr : &*node;
}

}  // namespace

bool RanItsNodes(const v1::Result& whole) {
  return whole.stage() == v1::STAGE_COMPARE &&
         (!IsFinding(whole.verdict()) || whole.due_to() == v1::DUE_TO_PRECISION);
}

void ExcuseFailureAlone(v1::Result& result, std::string_view reason) {
  if (!result.has_as_written()) *result.mutable_as_written() = v1::Result(result);
  Overrule(result, v1::VERDICT_INCONCLUSIVE, reason);
  result.set_only_alone(true);
}

Eventually<> LetModelsOutrankCases(ColumnDraft& draft, const FollowUpContext& context) {
  std::unordered_set<std::string_view> in_question;
  for (const auto& [id, result] : draft.column.cases()) {
    if (result.verdict() == v1::VERDICT_UNSUPPORTED || result.verdict() == v1::VERDICT_FALLBACK)
      in_question.insert(id);
  }
  std::set<std::string_view> ran;
  std::set<std::string_view> in_the_way;
  std::set<std::string_view> accelerated;
  std::set<std::string_view> maybe_on_cpu;
  for (const v1::Model& model : context.plan.models()) {
    if (!draft.column.models().contains(model.name())) continue;
    const v1::Result& whole = ResultOfNodes(draft.column.models().at(model.name()));
    for (const v1::Node& node : model.nodes()) {
      const bool is_accelerated = KnowsPlacement(whole) && !IsOnCpu(node, model, whole);
      for (const std::string& id : CaseIdsOf(node)) {
        if (!in_question.contains(id)) continue;
        if (RanItsNodes(whole)) ran.insert(id);
        if (IsFinding(whole.verdict()) && FailAlike(draft.column.cases().at(id), whole))
          in_the_way.insert(id);
        (is_accelerated ? accelerated : maybe_on_cpu).insert(id);
      }
    }
  }
  for (auto& [id, result] : *draft.column.mutable_cases()) {
    if (result.verdict() == v1::VERDICT_UNSUPPORTED && ran.contains(id) &&
        !in_the_way.contains(id)) {
      ExcuseFailureAlone(result, "it fails alone, but works in the whole model");
    } else if (result.verdict() == v1::VERDICT_FALLBACK) {
      result.set_only_alone(accelerated.contains(id) && !maybe_on_cpu.contains(id));
    }
  }
  return {};
}

Eventually<> BlameLoneCulprits(ColumnDraft& draft, const FollowUpContext& context) {
  Eventually<> all;
  for (const v1::Model& model : context.plan.models()) {
    if (!draft.column.models().contains(model.name())) continue;
    const v1::Result& whole = draft.column.models().at(model.name());
    const v1::Node* node = FindLoneNode(model, whole.culprit());
    if (node == nullptr || !draft.column.cases().contains(node->case_id())) continue;
    v1::Result& result = draft.column.mutable_cases()->at(node->case_id());
    if (!Works(result.verdict()) && !result.only_alone()) continue;

    Cell alone{.toolchain = draft.column.toolchain(),
               .whole_model = &model,
               .trial = whole.culprit().trial(),
               .result = whole.culprit().result()};
    Gather(all, ExcuseRounding(alone, context));
    result = std::move(alone.result);
    result.set_second_opinion(whole.second_opinion());
    if (IsFinding(result.verdict())) result.set_due_to(whole.due_to());
    result.clear_measures();
    result.clear_layers();
    result.clear_timed_on();
    result.mutable_twin()->set_node(NodeLabel(*node));
    result.mutable_twin()->set_trial(alone.trial);
  }
  return all;
}

}  // namespace opgrid
