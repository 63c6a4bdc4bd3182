#include "report/formats/markdown_report.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <vector>

#include "report/analysis/chip_tables.h"
#include "report/analysis/history.h"
#include "report/analysis/model_answers.h"
#include "report/analysis/notes.h"
#include "report/analysis/outcome.h"
#include "report/analysis/overview.h"
#include "report/analysis/ranking.h"
#include "report/analysis/slowdowns.h"
#include "report/formats/escaping.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

using Lines = std::vector<std::string>;

// GitHub takes 65,536 characters. There are nine lists, which leaves room for a preamble.
constexpr size_t kMostBytesPerList = 6500;
constexpr size_t kMostLinesPerList = 20;
constexpr size_t kMostCausesPerToolchain = 5;
constexpr size_t kMostModelsPerLine = 3;
constexpr size_t kLongestQuote = 100;
constexpr size_t kLongestSentence = 300;

/// The start, and as many of the lines as fit. Nothing if there are no lines.
std::string BoundedList(std::string start, const Lines& lines) {
  if (lines.empty()) return "";
  size_t shown = 0;
  while (shown < std::min(lines.size(), kMostLinesPerList) &&
         start.size() + lines[shown].size() < kMostBytesPerList) {
    start += lines[shown++] + "\n";
  }
  if (shown < lines.size()) start += std::format("\n… and {} more.\n", lines.size() - shown);
  return start + "\n";
}

std::string Bullets(std::string_view heading, Lines items) {
  for (std::string& item : items) item.insert(0, "- ");
  return BoundedList(std::format("### {}\n\n", heading), items);
}

std::string Sentence(std::string_view text) { return CodeSpan(Shorten(text, kLongestSentence)); }

/// For a table, where a bar ends the cell even inside a code span.
std::string Quote(std::string_view text) {
  // Readers disagree on a backslash before an escaped bar, so a space parts them.
  return absl::StrReplaceAll(CodeSpan(Shorten(text, kLongestQuote)),
                             {{R"(\|)", R"(\ \|)"}, {"|", R"(\|)"}});
}

std::string QuoteFirst(const auto& names) {
  return JoinFirst(std::views::transform(names, Quote), kMostModelsPerLine);
}

std::string TableRow(const Lines& cells) { return std::format("| {} |", Join(cells, " | ")); }

std::string MarkdownTable(std::string_view heading, const Lines& titles, const Lines& rows) {
  return BoundedList(std::format("### {}\n\n{}\n{}\n", heading, TableRow(titles),
                                 TableRow(Lines(titles.size(), "---"))),
                     rows);
}

std::string AdviceList(const v1::Report& report) {
  const std::map<std::string, std::string> symbols = {
      {"yes", "✅"}, {"with_care", "⚠️"}, {"no", "❌"}, {"unknown", "❔"}};
  Lines items;
  for (const Advice& advice : AdviseOnUpgrades(report)) {
    items.push_back(std::format("{} {} → {}: {}", symbols.at(AnswerWord(advice.answer)),
                                Sentence(advice.from), Sentence(advice.to), Sentence(advice.text)));
  }
  return Bullets("Upgrade?", items);
}

std::string ChangeTable(std::string_view heading, const std::vector<ChangeGroup>& groups,
                        const v1::Plan& plan) {
  Lines rows;
  for (const ChangeGroup& group : groups) {
    const v1::CellChange& first = *group.first;
    const std::string before = WordFor(first.old_verdict());
    Lines changes;
    if (!IsOnlySlower(first)) {
      changes.push_back(
          std::format("{} → {}", before.empty() ? "new" : before, WordFor(first.new_verdict())));
    }
    if (first.has_slowdown()) changes.push_back("slower: " + DescribeSlowdown(first.slowdown()));
    const auto name = [&](int model) { return plan.models(model).name(); };
    rows.push_back(TableRow(
        {first.has_model() ? Count(group.cells, "whole model")
                           : std::format("{}, {}", Quote(first.op()), Count(group.cells, "case")),
         Quote(first.new_toolchain()),
         std::format("{}{}", Join(changes, "; "),
                     group.caveat.empty() ? "" : ", but " + Quote(group.caveat)),
         QuoteFirst(std::views::transform(group.models, name))}));
  }
  return MarkdownTable(heading, {"What", "On", "Verdict", "Models"}, rows);
}

std::string DescribeBlocker(const Blocker& blocker) {
  if (!blocker.cases.empty()) {
    return std::format("{}, {}", Quote(blocker.cases.front()->op()),
                       Count(blocker.cases.size(), "case"));
  }
  const auto& culprit = blocker.result->culprit().ops();
  return Quote(blocker.blocks.front()) + (culprit.empty() ? "" : " at " + Quote(Join(culprit)));
}

/// Of each family's newest version.
std::string RankingTable(const Grid& grid) {
  Lines rows;
  bool is_cut = false;
  for (const Family& family : grid.families) {
    const v1::Column& column = *family.versions.back();
    const std::vector<Blocker> blockers = RankFindings(grid.report.plan(), column);
    is_cut |= blockers.size() > kMostCausesPerToolchain;
    for (const Blocker& blocker : blockers | std::views::take(kMostCausesPerToolchain)) {
      rows.push_back(TableRow({DescribeBlocker(blocker), Quote(column.toolchain()),
                               WordFor(blocker.result->verdict()), QuoteFirst(blocker.unblocks),
                               Quote(blocker.result->message())}));
    }
  }
  return MarkdownTable(
      is_cut ? std::format("What to fix: the first {} of each toolchain", kMostCausesPerToolchain)
             : "What to fix",
      {"What", "On", "Verdict", "Would unblock", "Message"}, rows);
}

std::string MarkAnswer(const ModelAnswer& answer) {
  const std::map<std::string_view, std::string_view> symbols = {
      {"yes", "✅"}, {"unchecked", "⚠️"}, {"no", "❌"}, {"unknown", "❔"}};
  return std::format("{} {}", symbols.at(answer.Word()), answer.Word());
}

/// Together they have the room of one list.
std::string ChipSections(const v1::Report& report) {
  const ChipTables chips = CompareChips(report);
  if (!chips.is_the_point || chips.tables.empty()) return "";
  std::string text;
  size_t shown = 0;
  for (const ChipTable& table : chips.tables) {
    Lines rows;
    for (const auto& [answer, cells] : table.rows) {
      Lines row = {Quote(answer.column->toolchain()), MarkAnswer(answer)};
      row.append_range(cells);
      rows.push_back(TableRow(row));
    }
    const std::string more =
        MarkdownTable(CodeSpan(Shorten(table.model->name(), kLongestQuote)) + " on each toolchain",
                      chips.titles, rows);
    if (shown > 0 && text.size() + more.size() > kMostBytesPerList) break;
    text += more;
    ++shown;
  }
  if (shown < chips.tables.size())
    text += std::format("… and {}.\n\n", Count(chips.tables.size() - shown, "more model"));
  return chips.notes.empty() ? text : text + Join(chips.notes, " ") + "\n\n";
}

/// On each family's newest version.
std::string ModelTable(const Grid& grid) {
  Lines rows;
  for (const ModelAnswer& answer : AnswerOnNewest(grid.report)) {
    const auto family =
        std::ranges::find(grid.families, FamilyName(answer.column->toolchain()), &Family::name);
    const std::string newest = HistoryOf(*family, Subject::Of(*answer.model)).newest_working;
    rows.push_back(TableRow({Quote(answer.model->name()), Quote(answer.column->toolchain()),
                             MarkAnswer(answer), answer.Detail(), answer.Error(), answer.OnCpu(),
                             newest.empty() ? "none" : Quote(newest)}));
  }
  return MarkdownTable(
      "Models", {"Model", "On", "Works", "Verdict", "Error", "On the CPU", "Newest working"}, rows);
}

std::string CoverageTable(const Grid& grid) {
  Lines rows;
  for (const v1::Column* column : grid.columns) {
    std::map<std::string, size_t> others;
    size_t passing = 0;
    size_t working = 0;
    for (const Grid::Row& row : grid.rows) {
      const v1::Result* result = ResultOf(*column, row.subject);
      const bool works = result != nullptr && IsShownToWork(*result);
      if (row.subject.is_model) {
        working += works ? 1 : 0;
      } else if (works && result->verdict() == v1::VERDICT_PASS) {
        ++passing;
      } else {
        ++others[result != nullptr && IsUnchecked(*result) ? "unchecked" : VerdictWord(result)];
      }
    }
    const auto counted = [](const auto& other) {
      return std::format("{} {}", other.second, other.first);
    };
    rows.push_back(TableRow({Quote(column->toolchain()),
                             std::format("{} of {}", working, grid.report.plan().models_size()),
                             std::format("{} of {}", passing, grid.report.plan().cases_size()),
                             Join(std::views::transform(others, counted))}));
  }
  return MarkdownTable("Coverage",
                       {"Toolchain", "Models that work", "Cases that pass", "Other cases"}, rows);
}

std::string SupportTable(const Grid& grid) {
  Lines rows;
  for (const v1::Column* column : grid.columns) {
    if (column->support().empty()) continue;
    const SupportTotals totals(*column);
    Lines row = {Quote(column->toolchain())};
    row.append_range(
        std::views::transform(totals.Figures(), [](size_t n) { return std::to_string(n); }));
    row.push_back(std::to_string(totals.unchecked));
    rows.push_back(TableRow(row));
  }
  Lines titles = {"Toolchain"};
  titles.append_range(SupportTotals::kTitles);
  titles.emplace_back("Accepted, but unchecked");
  return MarkdownTable("Of " + Count(SurveyExtent(grid.report.plan()).operators, "operator"),
                       titles, rows);
}

/// Of each family's newest version.
std::string LimitTable(const Grid& grid) {
  Lines rows;
  for (const Family& family : grid.families) {
    const v1::Column& column = *family.versions.back();
    for (const auto& [support, limit] : ListWorstLimits(column)) {
      rows.push_back(TableRow({Quote(support->op()), Quote(column.toolchain()),
                               Quote(limit->text()), Quote(LabelOf(*limit))}));
    }
  }
  return MarkdownTable("Wrong results and crashes", {"What", "On", "Limit", "Case"}, rows);
}

std::string DescribeRun(const v1::Report& report) {
  std::string text = "Run " + Sentence(report.run().id());
  if (!report.run().suite().empty()) text += " of " + Sentence(report.run().suite());
  if (!report.run().baseline().empty()) text += ", against " + Sentence(report.run().baseline());
  if (report.run().page().empty()) return text + ".\n";
  return std::format("{}. [Open its page](<{}>).\n", text, EscapeMarkup(report.run().page()));
}

}  // namespace

std::string RenderMarkdown(const Grid& grid) {
  const std::map<std::string, std::string> symbols = {
      {"clean", "✅"}, {"failing", "❌"}, {"incomplete", "⚠️"}, {"doubtful", "⚠️"}};
  const v1::Report& report = grid.report;
  const Headline headline = HeadlineOf(grid);
  const auto sentences = [](const auto& texts) {
    return Lines(std::from_range, std::views::transform(texts, Sentence));
  };
  std::string text = std::format("## {} opgrid: {}\n\n{}\n\n", symbols.at(headline.look),
                                 headline.title, headline.extent);
  text += Bullets("What is missing", sentences(ListGaps(report)));
  text += ModelTable(grid) + ChipSections(report) + AdviceList(report);
  if (const std::vector<ChangeSummary> news = SummariseChanges(grid); !news.empty()) {
    const auto& [title, regressions, fixes] = news.front();
    text += ChangeTable(title + ": what broke", regressions, report.plan());
    text += ChangeTable(title + ": what was fixed", fixes, report.plan());
  }
  text += Bullets("Notes", sentences(ListAllNotes(report)));
  // A survey alone has room for its tables, since it has none of those about models.
  if (report.plan().models().empty() && report.run().has_survey())
    return text + SupportTable(grid) + LimitTable(grid) + DescribeRun(report);
  return text + RankingTable(grid) + CoverageTable(grid) + SupportTable(grid) + DescribeRun(report);
}

}  // namespace opgrid
