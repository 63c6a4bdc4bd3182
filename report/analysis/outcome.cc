#include "report/analysis/outcome.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "report/analysis/comparison.h"
#include "report/analysis/support.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kMostErrorsPerToolchain = 3;

bool IsUnusable(const v1::Model& model) { return !model.unusable().empty(); }

bool HasJudgedCell(const v1::Column& column, const v1::Run& run) {
  if (std::ranges::contains(run.fail_on(), v1::FAIL_ON_INCONCLUSIVE) && !column.models().empty())
    return true;
  const auto is_judged = [](const auto& cell) {
    return cell.second.verdict() != v1::VERDICT_INCONCLUSIVE;
  };
  return std::ranges::any_of(column.cases(), is_judged) ||
         std::ranges::any_of(column.models(), is_judged);
}

void AddErrors(const v1::Column& column, std::vector<std::string>& gaps) {
  std::map<std::string, size_t> counts;
  for (const auto* cells : {&column.cases(), &column.models()}) {
    for (const auto& [name, result] : *cells) {
      if (result.verdict() == v1::VERDICT_ERROR) ++counts[result.message()];
    }
  }
  for (const auto& [message, count] : counts | std::views::take(kMostErrorsPerToolchain)) {
    gaps.push_back(std::format("{} on {}: {}", Count(count, "error"), column.toolchain(), message));
  }
}

void AddUnjudged(const v1::Comparison& comparison, std::vector<std::string>& gaps) {
  std::map<std::string, std::vector<std::string>> subjects_by_toolchain;
  for (const v1::CellChange& change : comparison.unjudged()) {
    subjects_by_toolchain[change.new_toolchain()].push_back(
        change.has_model() ? change.model()
                           : std::format("{} {:.8}", change.op(), change.case_id()));
  }
  for (const auto& [toolchain, subjects] : subjects_by_toolchain) {
    gaps.push_back(std::format("{} that passed in the baseline could not be judged on {}: {}",
                               Count(subjects.size(), "cell"), toolchain,
                               JoinFirst(subjects, kMostErrorsPerToolchain)));
  }
}

}  // namespace

std::vector<std::string> ListGaps(const v1::Report& report) {
  std::vector<std::string> gaps;
  for (const v1::Model& model : report.plan().models()) {
    if (IsUnusable(model)) gaps.push_back(std::format("{}: {}", model.name(), model.unusable()));
  }
  const v1::Run& run = report.run();
  if (!run.failure().empty()) gaps.push_back(run.failure());
  for (const v1::Column& column : report.columns()) AddErrors(column, gaps);
  AddUnjudged(report.comparison(), gaps);
  if (!IsFinal(run.state())) {
    gaps.push_back(std::format("run {} is not finished; add --wait to wait for it", run.id()));
  }
  if (!gaps.empty()) return gaps;
  if (report.columns().empty()) {
    gaps.push_back(std::format("the run was {} before it tested anything", WordFor(run.state())));
  }
  for (const v1::Column& column : report.columns()) {
    if (!HasJudgedCell(column, run))
      gaps.push_back("nothing could be judged on " + column.toolchain());
  }
  return gaps;
}

bool IsFailedOn(const v1::Run& run, const v1::Result& whole) {
  const auto is_on = [&](v1::FailOn kind) { return std::ranges::contains(run.fail_on(), kind); };
  return (is_on(v1::FAIL_ON_FALLBACK) && whole.verdict() == v1::VERDICT_FALLBACK) ||
         (is_on(v1::FAIL_ON_INCONCLUSIVE) && whole.verdict() == v1::VERDICT_INCONCLUSIVE) ||
         (is_on(v1::FAIL_ON_UNCHECKED) && IsUnchecked(whole));
}

size_t CountFailedOn(const v1::Report& report) {
  size_t count = 0;
  for (const v1::Column& column : report.columns()) {
    for (const auto& [name, whole] : column.models())
      count += IsFailedOn(report.run(), whole) ? 1 : 0;
  }
  return count;
}

size_t CountFailures(const v1::Report& report) {
  if (report.has_comparison()) return CountRegressions(report.comparison());
  return CountCells(report, IsFinding) + CountFindingsOfSearch(report);
}

ExitStatus StatusOf(const v1::Report& report) {
  const auto& models = report.plan().models();
  if (report.run().state() == v1::RUN_STATE_REJECTED ||
      (!models.empty() && std::ranges::all_of(models, IsUnusable))) {
    return ExitStatus::kBadInput;
  }
  if (!ListGaps(report).empty()) return ExitStatus::kIncomplete;
  return CountFailures(report) + CountFailedOn(report) > 0 ? ExitStatus::kFindings
                                                           : ExitStatus::kClean;
}

bool IsComplete(const v1::Report& report) {
  return report.run().state() == v1::RUN_STATE_FINISHED && ListGaps(report).empty();
}

}  // namespace opgrid
