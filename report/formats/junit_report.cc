#include "report/formats/junit_report.h"

#include <format>
#include <map>
#include <vector>

#include "report/analysis/notes.h"
#include "report/analysis/outcome.h"
#include "report/analysis/slowdowns.h"
#include "report/analysis/support.h"
#include "report/formats/cell_command.h"
#include "report/formats/escaping.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kLongestTestMessage = 300;

struct JunitTest {
  std::string classname;
  std::string name;
  double seconds = 0;
  /// "failure", "error" or "skipped". Empty for a test that passed.
  std::string outcome;
  std::string type;
  std::string message;
  std::string details;
};

std::string Attribute(std::string_view name, std::string_view value) {
  return std::format(" {}=\"{}\"", name, EscapeMarkup(Printable(value)));
}

class JunitTally {
 public:
  void Add(const JunitTest& test) {
    ++tests_;
    ++outcomes_[test.outcome];
    seconds_ += test.seconds;
  }

  std::string Attributes() {
    return std::format(R"( tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
                       tests_, outcomes_["failure"], outcomes_["error"], outcomes_["skipped"],
                       seconds_);
  }

 private:
  size_t tests_ = 0;
  std::map<std::string, size_t> outcomes_;
  double seconds_ = 0;
};

std::string TestXml(const JunitTest& test) {
  const std::string start =
      std::format(R"(    <testcase{}{} time="{:.3f}")", Attribute("classname", test.classname),
                  Attribute("name", test.name), test.seconds);
  if (test.outcome.empty() && test.details.empty()) return start + "/>\n";
  std::string attributes;
  if (!test.outcome.empty()) {
    attributes = Attribute("message", Shorten(test.message, kLongestTestMessage));
    // The common schemas allow no type on a skipped test.
    if (test.outcome != "skipped") attributes += Attribute("type", test.type);
  }
  return std::format("{0}>\n      <{1}{2}>{3}</{1}>\n    </testcase>\n", start,
                     test.outcome.empty() ? "system-out" : test.outcome, attributes,
                     EscapeMarkup(test.details));
}

std::string SuiteXml(std::string_view name, const std::vector<JunitTest>& tests,
                     JunitTally& total) {
  JunitTally tally;
  std::string body;
  for (const JunitTest& test : tests) {
    tally.Add(test);
    total.Add(test);
    body += TestXml(test);
  }
  return std::format("  <testsuite{}{}>\n{}  </testsuite>\n", Attribute("name", name),
                     tally.Attributes(), body);
}

/// It is there when it passes too, so that a CI server can follow it from run to run.
JunitTest CompletenessTest(const v1::Report& report) {
  JunitTest test = {.classname = "opgrid", .name = "the run is complete"};
  std::vector<std::string> lines = ListGaps(report);
  if (!lines.empty()) {
    test.outcome = "error";
    test.type = "incomplete";
    test.message = lines.front();
  }
  lines.append_range(ListAllNotes(report));
  test.details = Join(lines, "\n");
  return test;
}

std::string OutcomeOf(v1::Verdict verdict, const ChangeIndex::Entry* change, bool has_baseline) {
  const auto is = [&](ChangeIndex::Kind kind) { return change != nullptr && change->kind == kind; };
  if (is(ChangeIndex::Kind::kRegression)) return "failure";
  if (is(ChangeIndex::Kind::kUnjudged)) return "error";
  if (Works(verdict)) return "";
  if (IsFinding(verdict)) return has_baseline ? "skipped" : "failure";
  return verdict == v1::VERDICT_INCONCLUSIVE ? "skipped" : "error";
}

std::string DescribeBaseline(const ChangeIndex::Entry* entry, v1::Verdict verdict,
                             bool has_baseline) {
  if (entry == nullptr) return has_baseline && IsFinding(verdict) ? " (no regression)" : "";
  if (entry->change->old_verdict() == v1::VERDICT_UNSPECIFIED) return " (not in the baseline)";
  const v1::CellChange& change = *entry->change;
  return std::format(" (was {} on {}{})", WordFor(change.old_verdict()), change.old_toolchain(),
                     change.has_slowdown() ? "; " + DescribeSlowdown(change.slowdown()) : "");
}

JunitTest CellTest(const Grid& grid, const Grid::Row& row, const v1::Column& column,
                   const CellCommand& repro) {
  const Subject& subject = row.subject;
  const v1::Result* found = ResultOf(column, subject);
  const v1::Result& result = found == nullptr ? v1::Result::default_instance() : *found;
  const ChangeIndex::Entry* change = grid.since_baseline.Find(subject, column);
  JunitTest test = {
      .classname = column.toolchain() + "." + (subject.is_model ? "whole model" : subject.op),
      .name = subject.is_model ? subject.key : subject.op + " " + subject.key,
      .seconds = result.seconds(),
      .outcome = OutcomeOf(result.verdict(), change, grid.HasBaseline()),
      .type = VerdictWord(found)};
  if (IsUnchecked(result)) test.type = MarkedVerdict(result);
  if (change != nullptr && IsOnlySlower(*change->change)) test.type = "slower";
  if (subject.is_model && IsFailedOn(grid.report.run(), result)) {
    test.outcome = "failure";
  } else if (test.outcome.empty() && subject.is_model && IsUnchecked(result)) {
    test.outcome = "skipped";
  }
  if (test.type == "pass" && change == nullptr && result.warnings().empty()) return test;

  test.message = test.type + DescribeBaseline(change, result.verdict(), grid.HasBaseline());
  if (!result.message().empty()) test.message += ": " + result.message();
  test.details = test.message + "\n";
  const auto add = [&](std::string_view label, std::string_view text) {
    if (!text.empty()) test.details += std::format("\n{}: {}", label, text);
  };
  if (change != nullptr) add("caveat", change->change->caveat());
  add("due to", WordFor(result.due_to()));
  for (const std::string& warning : result.warnings()) add("warning", warning);
  add("board", result.board());
  add("simulator", WordFor(result.simulator().verdict()));
  add("culprit", Join(result.culprit().ops()));
  for (const v1::Edge& edge : result.edge_search().edges()) add("edge", edge.summary());
  add("limit", grid.limits.at(&column).TextFor(subject.key));
  add("configuration", Grid::DescribeTraits(row));
  add("nodes", grid.DescribeUses(row));
  if (IsFinding(result.verdict()) || result.verdict() == v1::VERDICT_FALLBACK) {
    add("reproduce", repro.For(subject, column.toolchain()));
  }
  return test;
}

/// For a finding that has no cell.
JunitTest LimitTest(const Grid& grid, const v1::Column& column, const std::string& op,
                    const v1::Limit& limit) {
  const bool fails = !grid.HasBaseline() || IsNewLimit(grid.report.comparison(), column, op, limit);
  return {.classname = column.toolchain() + "." + op,
          .name = std::format("{} {}", op, limit.text()),
          .outcome = fails ? "failure" : "skipped",
          .type = WordFor(limit.verdict()),
          .message = limit.text(),
          .details = limit.message()};
}

}  // namespace

std::string RenderJunit(const Grid& grid, std::string_view server) {
  const std::string& run = grid.report.run().id();
  const CellCommand repro = CellCommand::Repro(run, server);
  JunitTally total;
  std::string suites = SuiteXml("opgrid", {CompletenessTest(grid.report)}, total);
  for (const v1::Column* column : grid.columns) {
    std::vector<JunitTest> tests;
    for (const Grid::Row& row : grid.rows) {
      if (!row.IsUnusable()) tests.push_back(CellTest(grid, row, *column, repro));
    }
    for (const auto& [support, limit] : ListFindingsOfSearch(*column))
      tests.push_back(LimitTest(grid, *column, support->op(), *limit));
    suites += SuiteXml(column->toolchain(), tests, total);
  }
  return std::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites{}{}>\n{}</testsuites>\n",
      Attribute("name", "opgrid run " + run), total.Attributes(), suites);
}

}  // namespace opgrid
