#include "report/summary/versions.h"

#include <algorithm>
#include <format>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

#include "report/analysis/history.h"
#include "report/analysis/ranking.h"
#include "report/summary/matrix_table.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

constexpr size_t kMostRanked = 5;
constexpr size_t kLongestSubject = 40;

std::string WordOrDash(const std::string& word) { return word.empty() ? "-" : word; }

std::string NewestWorkingIn(const Family& family, const v1::Plan& plan, const Layout& layout) {
  std::map<std::string, std::vector<std::string>> models_by_toolchain;
  for (const v1::Model& model : plan.models()) {
    if (!model.unusable().empty()) continue;
    const History history = HistoryOf(family, Subject::Of(model));
    const bool is_unknown = std::ranges::none_of(history.verdicts, IsJudged);
    models_by_toolchain[is_unknown ? "unknown" : history.newest_working].push_back(model.name());
  }
  std::string text;
  const auto add = [&](const std::string& toolchain, const std::string& label) {
    text += layout.List(std::format("  {:<8} ", label), models_by_toolchain[toolchain], 2);
  };
  for (const v1::Column* column : std::views::reverse(family.versions)) {
    add(column->toolchain(), VersionOf(column->toolchain()));
  }
  add("", "none");
  add("unknown", "unknown");
  const std::string heading = std::format("Newest {} on which each model works", family.name);
  return layout.terminal.Paint(heading, Tone::kHeading) + "\n" + text;
}

std::string RankingOf(const v1::Column& column, const v1::Plan& plan, const Layout& layout) {
  std::vector<Blocker> blockers = RankFindings(plan, column);
  std::erase_if(blockers, [](const Blocker& blocker) { return blocker.blocks.empty(); });
  if (blockers.empty()) return "";
  const size_t shown = layout.everything ? blockers.size() : std::min(blockers.size(), kMostRanked);
  Table table;
  table.AddHeading(
      {"Fix first in " + column.toolchain(), "Verdict", "Unblocks", "Blocks", "Such as"});
  for (const Blocker& blocker : blockers | std::views::take(shown)) {
    const auto& culprit = blocker.result->culprit().ops();
    const std::string subject =
        !blocker.cases.empty()
            ? std::format("{} ({})", blocker.cases.front()->op(), Extent(blocker.cases))
            : std::format("whole model{}{}", culprit.empty() ? "" : ": ", JoinFirst(culprit, 3));
    const auto& examples = blocker.unblocks.empty() ? blocker.blocks : blocker.unblocks;
    table.AddRow({{subject},
                  {WordFor(blocker.result->verdict()), Tone::kBad},
                  {std::to_string(blocker.unblocks.size())},
                  {std::to_string(blocker.blocks.size())},
                  {Shorten(examples.front(), kLongestSubject)}});
  }
  return table.Render(layout.terminal) +
         (shown < blockers.size() ? std::format("… and {} more\n", blockers.size() - shown) : "");
}

std::string HistoriesIn(const Family& family, const v1::Plan& plan, const Layout& layout) {
  std::vector<std::string> titles = {"History in " + family.name};
  for (const v1::Column* column : family.versions) titles.push_back(VersionOf(column->toolchain()));
  titles.insert(titles.end(), {"First bad", "First fixed"});
  Table table;
  table.AddHeading(titles);
  bool has_rows = false;
  for (const Subject& subject : SubjectsOf(plan)) {
    const History history = HistoryOf(family, subject);
    if (history.first_bad.empty() ||
        std::ranges::adjacent_find(history.verdicts, std::not_equal_to()) ==
            history.verdicts.end()) {
      continue;
    }
    Table::Row row = {
        {subject.is_model ? subject.key : std::format("{} {:.8}", subject.op, subject.key)}};
    for (const v1::Verdict verdict : history.verdicts) {
      row.push_back({WordOrDash(WordFor(verdict)), ToneOf(verdict)});
    }
    row.push_back({VersionOf(history.first_bad)});
    row.push_back({WordOrDash(VersionOf(history.first_fixed))});
    table.AddRow(std::move(row));
    has_rows = true;
  }
  return has_rows ? table.Render(layout.terminal) : "";
}

std::string ForEachFamily(const v1::Report& report,
                          const std::function<std::string(const Family&)>& render) {
  std::vector<std::string> texts(std::from_range,
                                 std::views::transform(FamiliesOf(report), render));
  std::erase(texts, "");
  return Join(texts, "\n");
}

}  // namespace

std::string RenderNewestWorking(const v1::Report& report, const Layout& layout) {
  if (report.plan().models().empty()) return "";
  return ForEachFamily(
      report, [&](const Family& family) { return NewestWorkingIn(family, report.plan(), layout); });
}

std::string RenderRanking(const v1::Report& report, const Layout& layout) {
  if (report.plan().models_size() < 2) return "";
  return ForEachFamily(report, [&](const Family& family) {
    return RankingOf(*family.versions.back(), report.plan(), layout);
  });
}

std::string RenderHistories(const v1::Report& report, const Layout& layout) {
  return ForEachFamily(
      report, [&](const Family& family) { return HistoriesIn(family, report.plan(), layout); });
}

std::string RenderHistory(const v1::Report& report, const Subject& subject) {
  std::string text;
  for (const Family& family : FamiliesOf(report)) {
    if (family.versions.size() < 2) continue;
    const History history = HistoryOf(family, subject);
    std::vector<std::string> steps;
    for (const auto& [column, verdict] : std::views::zip(family.versions, history.verdicts)) {
      steps.push_back(VersionOf(column->toolchain()) + " " + WordOrDash(WordFor(verdict)));
    }
    text += std::format("History in {}: {}", family.name, Join(steps));
    if (!history.first_bad.empty()) text += "; first bad " + VersionOf(history.first_bad);
    if (!history.first_fixed.empty()) text += ", first fixed " + VersionOf(history.first_fixed);
    text += "\n";
  }
  return text;
}

}  // namespace opgrid
