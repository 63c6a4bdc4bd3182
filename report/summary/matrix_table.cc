#include "report/summary/matrix_table.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "report/analysis/cells.h"
#include "report/analysis/contrast.h"
#include "report/summary/answer_table.h"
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

bool NeedsNoRow(const Cases& cases, const v1::Report& report) {
  return std::ranges::all_of(report.columns(), [&](const v1::Column& column) {
    return std::ranges::all_of(cases, [&](const v1::Case* one) {
      const v1::Result* result = ResultOf(column, Subject::Of(*one));
      return result != nullptr && (result->verdict() == v1::VERDICT_PASS || result->only_alone());
    });
  });
}

/// "pass", or the other verdicts with their counts, worst first.
Table::Cell Summarise(const Cases& cases, const v1::Column& column) {
  const auto worse = [](v1::Verdict left, v1::Verdict right) {
    return Severity(left) > Severity(right);
  };
  std::map<v1::Verdict, size_t, decltype(worse)> counts;
  size_t unchecked = 0;
  size_t only_alone = 0;
  for (const v1::Case* one : cases) {
    const v1::Result* result = ResultOf(column, Subject::Of(*one));
    if (result != nullptr && result->only_alone()) {
      ++only_alone;
      continue;
    }
    ++counts[VerdictOf(column, Subject::Of(*one))];
    if (result != nullptr && IsUnchecked(*result)) ++unchecked;
  }
  counts.erase(v1::VERDICT_PASS);
  const auto counted = [](const auto& count) {
    return std::format("{} {}", count.second, Label(count.first));
  };
  Table::Cell cell = {only_alone > 0 ? "works in its model" : "pass",
                      unchecked > 0 ? Tone::kDoubtful : Tone::kGood};
  if (!counts.empty())
    cell = {Join(std::views::transform(counts, counted)), ToneOf(counts.begin()->first)};
  if (unchecked > 0)
    cell.text +=
        unchecked == cases.size() ? ", unchecked" : std::format(", {} unchecked", unchecked);
  return cell;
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
  for (const v1::Case& one : report.plan().cases()) {
    if (!one.has_survey()) cases_by_op[one.op()].push_back(&one);
  }
  if (cases_by_op.empty()) return {};

  AddHeading(table, {"Operator", "Cases"}, report);
  std::vector<std::string> others;
  Cases other_cases;
  for (const auto& [op, cases] : cases_by_op) {
    if (!everything && cases_by_op.size() > kFewOperators && NeedsNoRow(cases, report)) {
      others.push_back(op);
      other_cases.append_range(cases);
    } else {
      table.AddRow(OperatorRow(op, cases, report));
    }
  }
  if (!others.empty()) {
    const std::string_view noun = others.size() == cases_by_op.size() ? "operator" : "other";
    table.AddRow(OperatorRow(Count(others.size(), noun) + "*", other_cases, report));
  }
  return others;
}

void AddModels(Table& table, const v1::Report& report) {
  if (!report.plan().cases().empty()) table.AddRow({});
  AddHeading(table, {"Whole model", "Nodes"}, report);
  for (const v1::Model& model : report.plan().models()) {
    if (!model.unusable().empty()) continue;
    Table::Row row = {{Shorten(model.name(), kLongestName)}, {std::to_string(model.nodes_size())}};
    for (const v1::Column& column : report.columns()) {
      const v1::Verdict verdict = VerdictOf(column, Subject::Of(model));
      const v1::Result* result = ResultOf(column, Subject::Of(model));
      const bool is_unchecked = result != nullptr && IsUnchecked(*result);
      row.push_back({is_unchecked ? MarkedVerdict(*result) : Label(verdict),
                     is_unchecked ? Tone::kDoubtful : ToneOf(verdict)});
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
  if (std::cmp_greater(report.plan().models_size() * report.columns_size(), kMostAnswers))
    AddModels(table, report);
  std::string text = table.Render(terminal);
  if (!others.empty()) text += "\n" + Wrap("* ", Printable(Join(others)), terminal.width);
  return text;
}

}  // namespace opgrid
