#include "report/analysis/cells.h"

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>

#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {

Subject Subject::Of(const v1::CellChange& change) {
  return {.key = change.has_model() ? change.model() : change.case_id(),
          .op = change.op(),
          .is_model = change.has_model()};
}

std::vector<Subject> SubjectsOf(const v1::Plan& plan) {
  std::vector<Subject> subjects;
  for (const v1::Case& one : plan.cases()) subjects.push_back(Subject::Of(one));
  for (const v1::Model& model : plan.models()) subjects.push_back(Subject::Of(model));
  return subjects;
}

const v1::Column* ColumnOf(const v1::Report& report, std::string_view toolchain) {
  const auto column = std::ranges::find(report.columns(), toolchain, &v1::Column::toolchain);
  return column == report.columns().end() ? nullptr : &*column;
}

const v1::Result* ResultOf(const v1::Column& column, const Subject& subject) {
  const auto& cells = subject.is_model ? column.models() : column.cases();
  const auto cell = cells.find(subject.key);
  return cell == cells.end() ? nullptr : &cell->second;
}

v1::Verdict VerdictOf(const v1::Column& column, const Subject& subject) {
  const v1::Result* result = ResultOf(column, subject);
  return result == nullptr ? v1::VERDICT_UNSPECIFIED : result->verdict();
}

std::string MarkedVerdict(const v1::Result& result) {
  return WordFor(result.verdict()) + (IsUnchecked(result) ? ", unchecked" : "");
}

std::string WithOwnName(std::string message, const v1::Plan& plan, const std::string& case_id) {
  static const RE2 ours(R"(\bnode_0\b)");
  if (!RE2::PartialMatch(message, ours)) return message;
  for (const v1::Model& model : plan.models()) {
    const auto node = std::ranges::find(model.nodes(), case_id, &v1::Node::case_id);
    if (node == model.nodes().end() || node->name().empty()) continue;
    RE2::GlobalReplace(&message, ours, absl::StrReplaceAll(node->name(), {{"\\", "\\\\"}}));
    break;
  }
  return message;
}

ModelsByCase FindModelsByCase(const v1::Plan& plan) {
  ModelsByCase models;
  for (const v1::Model& model : plan.models()) {
    for (const v1::Node& node : model.nodes()) {
      for (const std::string& id : CaseIdsOf(node)) {
        std::vector<std::string>& names = models[id];
        if (names.empty() || names.back() != model.name()) names.push_back(model.name());
      }
    }
  }
  return models;
}

}  // namespace opgrid
