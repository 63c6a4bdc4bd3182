#include "report/analysis/model_answers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <optional>
#include <utility>

#include "report/analysis/cells.h"
#include "report/analysis/families.h"
#include "shared/base/text.h"
#include "shared/base/units.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

ModelAnswer::Kind KindOfAnswer(const v1::Result& result) {
  using enum ModelAnswer::Kind;
  if (IsFinding(result.verdict())) return kNo;
  if (!Works(result.verdict())) return kUnknown;
  return IsShownToWork(result) ? kYes : kUnchecked;
}

}  // namespace

std::string_view ModelAnswer::Word() const {
  constexpr std::array kWords = {"no", "unknown", "unchecked", "yes"};
  return kWords[std::to_underlying(kind)];
}

std::string ModelAnswer::Detail() const {
  if (result->verdict() == v1::VERDICT_UNSPECIFIED) return "pending";
  std::string text = WordFor(result->verdict());
  if (result->due_to() != v1::DUE_TO_UNSPECIFIED) text += ", due to " + WordFor(result->due_to());
  if (result->has_converted()) text += "; converted: " + MarkedVerdict(result->converted());
  if (kind == Kind::kUnchecked && std::ranges::contains(result->warnings(), kZerosWouldPass)) {
    text += ", but so would zeros";
  } else if (kind == Kind::kUnchecked) {
    text += CheckedOf(*result) == v1::CHECKED_SHAPE ? ", by shape only" : ", but it never ran";
  }
  if (!result->warnings().empty()) text += ", with " + Count(result->warnings_size(), "warning");
  return text;
}

std::string ModelAnswer::Error() const {
  const std::optional<double> error = RelativeErrorOf(ResultOfNodes(*result));
  if (!error) return "";
  return std::isfinite(*error) ? FormatShare(*error) : "not finite";
}

std::string ModelAnswer::OnCpu() const {
  const v1::Result& placed = ResultOfNodes(*result);
  if (!placed.on_cpu().empty()) {
    return std::format("{} of {}", placed.on_cpu_size(), Count(model->nodes_size(), "node"));
  }
  return placed.verdict() == v1::VERDICT_FALLBACK ? "some" : "";
}

ModelAnswer AnswerFor(const v1::Model& model, const v1::Column& column) {
  const v1::Result* result = ResultOf(column, Subject::Of(model));
  if (result == nullptr) result = &v1::Result::default_instance();
  return {KindOfAnswer(*result), &model, &column, result};
}

std::vector<ModelAnswer> AnswerForModels(const v1::Report& report) {
  std::vector<ModelAnswer> answers;
  for (const v1::Model& model : report.plan().models()) {
    if (!model.unusable().empty()) continue;
    for (const v1::Column& column : report.columns()) answers.push_back(AnswerFor(model, column));
  }
  std::ranges::stable_sort(answers, {}, &ModelAnswer::kind);
  return answers;
}

std::vector<ModelAnswer> AnswerOnNewest(const v1::Report& report) {
  const std::vector<Family> families = FamiliesOf(report);
  std::vector<ModelAnswer> answers = AnswerForModels(report);
  std::erase_if(answers, [&](const ModelAnswer& answer) {
    return !std::ranges::contains(families, answer.column,
                                  [](const Family& each) { return each.versions.back(); });
  });
  return answers;
}

}  // namespace opgrid
