#include "report/formats/csv_report.h"

#include <array>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <string_view>
#include <utility>

#include "report/analysis/history.h"
#include "report/analysis/outcome.h"
#include "report/analysis/overview.h"
#include "report/analysis/ranking.h"
#include "report/analysis/support.h"
#include "report/formats/escaping.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

/// Add to the end only: readers may count columns.
constexpr auto kCsvColumns = std::to_array<std::string_view>({"run",
                                                              "status",
                                                              "kind",
                                                              "case",
                                                              "op",
                                                              "model",
                                                              "toolchain",
                                                              "verdict",
                                                              "change",
                                                              "baseline_verdict",
                                                              "baseline_toolchain",
                                                              "first_bad",
                                                              "first_fixed",
                                                              "newest_working",
                                                              "unblocks",
                                                              "stage",
                                                              "evidence",
                                                              "via",
                                                              "board",
                                                              "simulator",
                                                              "flaky",
                                                              "cached",
                                                              "seconds",
                                                              "largest_error",
                                                              "culprit",
                                                              "edge",
                                                              "message",
                                                              "configuration",
                                                              "nodes",
                                                              "checked",
                                                              "due_to"});

/// Fields by their columns' names, ready to be written.
using CsvRecord = std::map<std::string, std::string>;

std::string ColumnOfMeasure(std::string_view name) { return std::format("measures.{}", name); }

/// The fixed columns, then one for each measure that some cell has.
class CsvWriter {
 public:
  explicit CsvWriter(const v1::Report& report) : columns_(kCsvColumns.begin(), kCsvColumns.end()) {
    std::set<std::string> measures;
    for (const v1::Column& column : report.columns()) {
      for (const auto* cells : {&column.cases(), &column.models()}) {
        for (const auto& [subject, result] : *cells) {
          for (const auto& [name, number] : result.measures()) measures.insert(name);
        }
      }
    }
    columns_.append_range(std::views::transform(measures, ColumnOfMeasure));
    // Without the byte order mark, Excel does not read UTF-8.
    text_ = std::format("\uFEFF{}\r\n", Join(std::views::transform(columns_, CsvField), ","));
  }

  void Append(CsvRecord record) {
    const auto field = [&](const std::string& column) { return std::move(record[column]); };
    text_ += Join(std::views::transform(columns_, field), ",") + "\r\n";
  }

  std::string Finish() && { return std::move(text_); }

 private:
  std::vector<std::string> columns_;
  std::string text_;
};

void SetResult(CsvRecord& record, const v1::Result& result) {
  record["stage"] = WordFor(result.stage());
  record["evidence"] = WordFor(result.evidence());
  record["checked"] = WordFor(CheckedOf(result));
  record["due_to"] = WordFor(result.due_to());
  record["via"] = WordFor(result.via());
  record["board"] = CsvField(result.board());
  record["simulator"] = WordFor(result.simulator().verdict());
  record["flaky"] = std::format("{}", result.flaky());
  record["cached"] = std::format("{}", result.cached());
  record["seconds"] = std::format("{:.4f}", result.seconds());
  if (result.has_figures()) {
    record["largest_error"] = std::format("{:.6g}", result.figures().largest_error());
  }
  record["culprit"] = CsvField(Join(result.culprit().ops()));
  record["edge"] =
      CsvField(Join(std::views::transform(result.edge_search().edges(), &v1::Edge::summary), "; "));
  record["message"] = CsvField(result.message());
  for (const auto& [name, number] : result.measures()) {
    record[ColumnOfMeasure(name)] = std::format("{}", number);
  }
}

/// By toolchain, then by case id or model name: how many models fixing its cause would unblock.
using Unblocked = std::map<const v1::Column*, std::map<std::string, size_t>>;

Unblocked CountUnblocked(const Grid& grid) {
  Unblocked counts;
  for (const v1::Column* column : grid.columns) {
    auto& by_subject = counts[column];
    for (const Blocker& blocker : RankFindings(grid.report.plan(), *column)) {
      if (blocker.cases.empty()) by_subject[blocker.blocks.front()] = blocker.unblocks.size();
      for (const v1::Case* one : blocker.cases) by_subject[one->id()] = blocker.unblocks.size();
    }
  }
  return counts;
}

void AppendRow(CsvWriter& csv, CsvRecord common, const Grid::Row& row, const Grid& grid,
               const Unblocked& unblocked) {
  const Subject& subject = row.subject;
  common["kind"] = subject.is_model ? "model" : "case";
  common[subject.is_model ? "model" : "case"] = CsvField(subject.key);
  common["op"] = CsvField(subject.op);
  common["configuration"] = CsvField(Grid::DescribeTraits(row));
  common["nodes"] = CsvField(grid.DescribeUses(row));
  for (const Family& family : grid.families) {
    const History history = HistoryOf(family, subject);
    common["first_bad"] = CsvField(history.first_bad);
    common["first_fixed"] = CsvField(history.first_fixed);
    common["newest_working"] = CsvField(history.newest_working);
    for (const v1::Column* column : family.versions) {
      CsvRecord record = common;
      const v1::Result* result = ResultOf(*column, subject);
      record["toolchain"] = CsvField(column->toolchain());
      record["verdict"] = VerdictWord(result);
      if (result != nullptr) SetResult(record, *result);
      if (const std::string limit = grid.limits.at(column).TextFor(subject.key); !limit.empty())
        record["edge"] = CsvField(limit);
      if (const ChangeIndex::Entry* entry = grid.since_baseline.Find(subject, *column)) {
        record["change"] = entry->Word();
        record["baseline_verdict"] = WordFor(entry->change->old_verdict());
        record["baseline_toolchain"] = CsvField(entry->change->old_toolchain());
      }
      if (const auto& counts = unblocked.at(column); counts.contains(subject.key)) {
        record["unblocks"] = std::to_string(counts.at(subject.key));
      }
      csv.Append(std::move(record));
    }
  }
}

void AppendFindingsOfSearch(CsvWriter& csv, CsvRecord record, const v1::Column& column,
                            const v1::Comparison& comparison) {
  record["kind"] = "limit";
  record["toolchain"] = CsvField(column.toolchain());
  for (const auto& [support, limit] : ListFindingsOfSearch(column)) {
    record["op"] = CsvField(support->op());
    record["verdict"] = WordFor(limit->verdict());
    record["change"] = IsNewLimit(comparison, column, support->op(), *limit) ? "regression" : "";
    record["edge"] = CsvField(limit->text());
    record["message"] = CsvField(limit->message());
    csv.Append(record);
  }
}

}  // namespace

std::string RenderCsv(const Grid& grid) {
  CsvWriter csv(grid.report);
  const CsvRecord run = {{"run", CsvField(grid.report.run().id())},
                         {"status", HeadlineOf(grid).status}};
  for (const std::string& gap : ListGaps(grid.report)) {
    CsvRecord record = {{"kind", "gap"}, {"verdict", "error"}, {"message", CsvField(gap)}};
    record.insert(run.begin(), run.end());
    csv.Append(std::move(record));
  }
  const Unblocked unblocked = CountUnblocked(grid);
  for (const Grid::Row& row : grid.rows) {
    if (!row.IsUnusable()) AppendRow(csv, run, row, grid, unblocked);
  }
  for (const v1::Column* column : grid.columns)
    AppendFindingsOfSearch(csv, run, *column, grid.report.comparison());
  return std::move(csv).Finish();
}

}  // namespace opgrid
