#include "report/analysis/overview.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "report/analysis/model_answers.h"
#include "report/analysis/outcome.h"
#include "report/analysis/support.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

std::string DescribeExtent(const Grid& grid) {
  const v1::Report& report = grid.report;
  size_t skipped = 0;
  for (const v1::Model& model : report.plan().models()) {
    skipped += std::ranges::count_if(model.nodes(), &v1::Node::has_skipped);
  }
  size_t on_cpu = 0;
  size_t unchecked = 0;
  for (const v1::Column& column : report.columns()) {
    for (const auto* cells : {&column.cases(), &column.models()}) {
      for (const auto& [name, result] : *cells) {
        on_cpu += result.verdict() == v1::VERDICT_FALLBACK && !result.only_alone() ? 1 : 0;
        unchecked += IsUnchecked(result) ? 1 : 0;
      }
    }
  }
  std::vector<std::string> asides;
  const auto add = [&](size_t count, std::string_view noun, std::string_view rest) {
    if (count > 0) asides.push_back(std::format("{} {}", Count(count, noun), rest));
  };
  if (grid.HasBaseline()) add(CountCells(report, IsFinding), "finding", "in all");
  add(report.comparison().fixes_size(), "result", "fixed");
  add(on_cpu, "result", "on the CPU");
  add(CountCells(report, [](v1::Verdict verdict) { return verdict == v1::VERDICT_INCONCLUSIVE; }),
      "result", "inconclusive");
  add(unchecked, "result", "unchecked");
  add(skipped, "node", "skipped");
  const SurveyExtent survey(report.plan());
  std::vector<std::string> sources;
  if (!report.plan().models().empty() || !report.run().has_survey()) {
    sources.push_back(std::format("{} from {}",
                                  Count(report.plan().cases_size() - survey.cases, "case"),
                                  Count(report.plan().models_size(), "model")));
  }
  if (report.run().has_survey()) sources.push_back(survey.Describe());
  return std::format("{}, on {}{}{}.", Join(sources, ", and "),
                     Count(grid.columns.size(), "toolchain"), asides.empty() ? "" : ": ",
                     Join(asides));
}

/// Those of a survey that no case shows to work on some toolchain. Beside a baseline there are
/// always some, and the headline is about what changed.
size_t CountUnprovenOperators(const v1::Report& report) {
  if (report.has_comparison()) return 0;
  std::set<std::string_view> unproven;
  for (const v1::Column& column : report.columns()) {
    for (const v1::OperatorSupport& support : column.support()) {
      if (support.passed() + support.on_cpu() == support.unchecked()) unproven.insert(support.op());
    }
  }
  return unproven.size();
}

std::vector<ChangeGroup> GroupAlikeChanges(
    const google::protobuf::RepeatedPtrField<v1::CellChange>& changes, const Grid& grid) {
  std::map<std::pair<bool, std::string>, std::vector<int>> models_by_subject;
  int next_model = 0;
  for (const Grid::Row& row : grid.rows) {
    std::vector<int>& models = models_by_subject[{row.subject.is_model, row.subject.key}];
    if (row.subject.is_model) models.push_back(next_model++);
    for (const Grid::Use& use : row.uses) models.push_back(use.model);
  }

  std::vector<ChangeGroup> groups;
  std::map<std::tuple<std::string, bool, std::string, v1::Verdict, v1::Verdict, std::string>,
           size_t>
      indices;
  for (const v1::CellChange& change : changes) {
    const Subject subject = Subject::Of(change);
    // Each slowdown has figures of its own.
    const auto [index, is_new] = indices.try_emplace(
        {change.new_toolchain(), subject.is_model, subject.op, change.old_verdict(),
         change.new_verdict(), change.has_slowdown() ? subject.key : ""},
        groups.size());
    if (is_new) groups.push_back({.first = &change, .caveat = change.caveat()});
    ChangeGroup& group = groups[index->second];
    ++group.cells;
    group.models.append_range(models_by_subject[{subject.is_model, subject.key}]);
    if (group.caveat != change.caveat()) group.caveat.clear();
  }
  for (ChangeGroup& group : groups) {
    std::ranges::sort(group.models);
    group.models.erase(std::ranges::unique(group.models).begin(), group.models.end());
  }
  // An operator names a cause, where a whole model shows only its effect.
  std::ranges::stable_sort(groups, std::greater(), [](const ChangeGroup& group) {
    return std::tuple(!group.first->has_model(), group.models.size(), group.cells);
  });
  return groups;
}

}  // namespace

Headline HeadlineOf(const Grid& grid) {
  const v1::Report& report = grid.report;
  const bool is_compared = report.has_comparison();
  const size_t failures = CountFailures(report);
  const std::string_view noun = is_compared ? "regression" : "finding";
  const std::string_view against = is_compared ? " since the baseline" : "";
  const std::string counted = std::format("{}{}", Count(failures, noun), against);
  const auto headline = [&](const char* status, const char* look, const std::string& title) {
    return Headline{status, look, title, DescribeExtent(grid)};
  };
  const ExitStatus status = StatusOf(report);
  if (status == ExitStatus::kFindings) {
    const std::string failed_on =
        Count(CountFailedOn(report), "result") + " that --fail-on rejects";
    return headline("failing", "failing", failures > 0 ? counted : failed_on);
  }
  if (status != ExitStatus::kClean) {
    return headline("incomplete", "incomplete",
                    failures > 0 ? "Incomplete, with " + counted : "Incomplete");
  }
  const std::string none = std::format("No {}s{}", noun, against);
  std::set<const v1::Model*> unproven;
  for (const ModelAnswer& answer : AnswerForModels(report)) {
    if (answer.kind != ModelAnswer::Kind::kYes) unproven.insert(answer.model);
  }
  const size_t operators = CountUnprovenOperators(report);
  if (unproven.empty() && operators == 0) return headline("clean", "clean", none);
  const std::string what =
      unproven.empty() ? Count(operators, "operator") : Count(unproven.size(), "model");
  return headline("clean", "doubtful", std::format("{}, but {} not shown to work", none, what));
}

std::vector<ChangeSummary> SummariseChanges(const Grid& grid) {
  std::vector<ChangeSummary> news;
  const auto add = [&](const char* title, const v1::Comparison& comparison) {
    news.push_back({title, GroupAlikeChanges(comparison.regressions(), grid),
                    GroupAlikeChanges(comparison.fixes(), grid)});
  };
  if (grid.report.has_comparison()) add("Since the baseline", grid.report.comparison());
  if (!grid.successive_versions.pairings().empty()) {
    add("From version to version", grid.successive_versions);
  }
  return news;
}

std::string AnswerWord(Advice::Answer answer) {
  switch (answer) {
    case Advice::Answer::kYes:
      return "yes";
    case Advice::Answer::kWithCare:
      return "with_care";
    case Advice::Answer::kNo:
      return "no";
    case Advice::Answer::kUnknown:
      break;
  }
  return "unknown";
}

}  // namespace opgrid
