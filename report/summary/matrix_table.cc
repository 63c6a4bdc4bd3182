#include "report/summary/matrix_table.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "report/analysis/cells.h"
#include "report/analysis/contrast.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

// With at most this many operators, there is room for them all.
constexpr size_t kFewOperators = 12;
constexpr size_t kLongestName = 48;

std::string Label(v1::Verdict verdict) {
  return verdict == v1::VERDICT_UNSPECIFIED ? "pending" : WordFor(verdict);
}

/// "pass", or the other verdicts with their counts, worst first.
Table::Cell Summarise(const Cases& cases, const v1::Column& column) {
  const auto worse = [](v1::Verdict left, v1::Verdict right) {
    return Severity(left) > Severity(right);
  };
  std::map<v1::Verdict, size_t, decltype(worse)> counts;
  for (const v1::Case* one : cases) ++counts[VerdictOf(column, Subject::Of(*one))];
  counts.erase(v1::VERDICT_PASS);
  if (counts.empty()) return {"pass", Tone::kGood};
  const auto counted = [](const auto& count) {
    return std::format("{} {}", count.second, Label(count.first));
  };
  return {Join(std::views::transform(counts, counted)), ToneOf(counts.begin()->first)};
}

Table::Row OperatorRow(const std::string& title, const Cases& cases, const v1::Report& report) {
  Table::Row row = {{Shorten(title, kLongestName)}, {std::to_string(cases.size())}};
  for (const v1::Column& column : report.columns()) row.push_back(Summarise(cases, column));
  return row;
}

void AddHeading(Table& table, std::vector<std::string> titles, const v1::Report& report) {
  for (const v1::Column& column : report.columns()) titles.push_back(column.toolchain());
  table.AddHeading(titles);
}

/// Returns the operators that were put together in one row.
std::vector<std::string> AddOperators(Table& table, const v1::Report& report, bool everything) {
  std::map<std::string, Cases> cases_by_op;
  for (const v1::Case& one : report.plan().cases()) cases_by_op[one.op()].push_back(&one);
  if (cases_by_op.empty()) return {};

  AddHeading(table, {"Operator", "Cases"}, report);
  std::vector<std::string> others;
  Cases other_cases;
  for (const auto& [op, cases] : cases_by_op) {
    Table::Row row = OperatorRow(op, cases, report);
    const bool passes = std::ranges::all_of(row | std::views::drop(2), [](const Table::Cell& cell) {
      return cell.tone == Tone::kGood;
    });
    if (passes && !everything && cases_by_op.size() > kFewOperators) {
      others.push_back(op);
      other_cases.append_range(cases);
    } else {
      table.AddRow(std::move(row));
    }
  }
  if (!others.empty()) {
    const std::string_view noun = others.size() == cases_by_op.size() ? "operator" : "other";
    table.AddRow(OperatorRow(Count(others.size(), noun) + "*", other_cases, report));
  }
  table.AddRow({});
  return others;
}

void AddModels(Table& table, const v1::Report& report) {
  AddHeading(table, {"Whole model", "Nodes"}, report);
  for (const v1::Model& model : report.plan().models()) {
    if (!model.unusable().empty()) continue;
    Table::Row row = {{Shorten(model.name(), kLongestName)}, {std::to_string(model.nodes_size())}};
    for (const v1::Column& column : report.columns()) {
      const v1::Verdict verdict = VerdictOf(column, Subject::Of(model));
      row.push_back({Label(verdict), ToneOf(verdict)});
    }
    table.AddRow(std::move(row));
  }
}

}  // namespace

Tone ToneOf(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_PASS) return Tone::kGood;
  return IsFinding(verdict) ? Tone::kBad : Tone::kDoubtful;
}

std::string RenderMatrix(const v1::Report& report, const Terminal& terminal, bool everything) {
  Table table;
  const std::vector<std::string> others = AddOperators(table, report, everything);
  AddModels(table, report);
  std::string text = table.Render(terminal);
  if (!others.empty()) text += "\n" + Wrap("* ", Printable(Join(others)), terminal.width);
  return text;
}

}  // namespace opgrid
