#include "report/summary/survey_summary.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include "report/analysis/support.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

/// With at most this many operators and patterns, there is room for all their limits.
constexpr size_t kFewTopics = 8;
constexpr size_t kMostWorstLimits = 12;

std::string DescribeCounts(const v1::OperatorSupport& support) {
  std::string text = std::format("{} of {} pass", support.passed(), Count(support.cases(), "case"));
  const uint32_t unjudged =
      support.cases() - support.passed() - support.on_cpu() - support.failed();
  if (support.unchecked() > 0) text += std::format(", {} unchecked", support.unchecked());
  if (unjudged > 0) text += std::format(", {} not judged", unjudged);
  return text;
}

std::string LimitLines(const v1::Limit& limit, const Layout& layout) {
  const bool has_words = limit.verdict() != v1::VERDICT_FALLBACK;
  return layout.Line(std::format("  {}  ", LabelOf(limit)), limit.text(), 3) +
         layout.Line("            says ", has_words ? limit.message() : "") +
         layout.Line("            fix  ",
                     layout.everything || limit.cure() != v1::Limit::CURE_UNSPECIFIED
                         ? DescribeCure(limit)
                         : "");
}

std::string AllLimits(const v1::Report& report, const Layout& layout) {
  std::string text;
  for (const v1::Column& column : report.columns()) {
    for (const v1::OperatorSupport& support : column.support()) {
      text += std::format("{} on {}: {}\n",
                          layout.terminal.Paint(Printable(support.op()), Tone::kHeading),
                          column.toolchain(), DescribeCounts(support));
      for (const v1::Limit& limit : support.limits()) text += LimitLines(limit, layout);
    }
  }
  return text;
}

std::string WorstLimits(const v1::Column& column, size_t most, const Layout& layout) {
  const auto worst = ListWorstLimits(column);
  std::string lines;
  for (const auto& [support, limit] : worst | std::views::take(most)) {
    lines += layout.Line(std::format("  {}  ", LabelOf(*limit)),
                         std::format("{}: {}", support->op(), limit->text()), 2);
  }
  if (worst.size() > most) lines += std::format("  … and {} more\n", worst.size() - most);
  const std::string title = "Wrong results and crashes on " + column.toolchain();
  return lines.empty() ? "" : layout.terminal.Paint(title, Tone::kHeading) + "\n" + lines;
}

}  // namespace

std::string RenderSupportTotals(const v1::Report& report, const Layout& layout) {
  const size_t operators = SurveyExtent(report.plan()).operators;
  if (operators == 0) return "";
  std::vector<std::string> titles = {"Of " + Count(operators, "operator")};
  titles.append_range(SupportTotals::kTitles);
  Table table;
  table.AddHeading(titles);
  std::string notes;
  for (const v1::Column& column : report.columns()) {
    if (column.support().empty()) continue;
    const SupportTotals totals(column);
    Table::Row row = {{column.toolchain()}};
    for (const size_t figure : totals.Figures()) row.push_back({std::to_string(figure)});
    table.AddRow(std::move(row));
    if (totals.unchecked == 0) continue;
    notes += layout.Line("note: ",
                         std::format("{}: no values were compared for {} that it accepts",
                                     column.toolchain(), Count(totals.unchecked, "operator")),
                         2);
  }
  for (const v1::Trait& op : report.plan().left_out())
    notes += layout.Line("note: ", std::format("{} has no case: {}", op.name(), op.value()));
  return table.Render(layout.terminal) + notes;
}

std::string RenderLimits(const v1::Report& report, const Layout& layout) {
  const SurveyExtent extent(report.plan());
  if (layout.everything || extent.operators + extent.patterns <= kFewTopics)
    return AllLimits(report, layout);
  std::vector<std::string> sections;
  const size_t most = std::max<size_t>(kMostWorstLimits / std::max(report.columns_size(), 1), 2);
  for (const v1::Column& column : report.columns())
    sections.push_back(WorstLimits(column, most, layout));
  std::erase(sections, "");
  sections.push_back(std::format("For every limit: opgrid report {} --html survey.html, or --all\n",
                                 report.run().id()));
  return Join(sections, "\n");
}

}  // namespace opgrid
