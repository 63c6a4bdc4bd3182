#include "report/summary/answer_table.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <format>
#include <map>
#include <ranges>
#include <span>
#include <vector>

#include "report/analysis/cost.h"
#include "shared/base/text.h"
#include "shared/results/samples.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

Table::Row AnswerRow(const ModelAnswer& answer) {
  constexpr size_t kLongestModelName = 48;
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  return {{Shorten(answer.model->name(), kLongestModelName)},
          {answer.column->toolchain()},
          {std::string(answer.Word()), ToneOf(answer)},
          {answer.Detail()},
          {or_dash(answer.Error())},
          {or_dash(answer.OnCpu())}};
}

std::vector<std::string> LinesOf(const Table& table, const Terminal& terminal) {
  return absl::StrSplit(table.Render(terminal), '\n', absl::SkipEmpty());
}

/// The commands are a further column if all fit. They are never wrapped, so that they can be
/// copied.
std::string WithCommands(const Table& table, std::vector<std::string> commands,
                         const Terminal& terminal) {
  const std::vector<std::string> plain = LinesOf(table, Terminal());
  const size_t width = std::ranges::max(std::views::transform(plain, CountCharacters)) + 2;
  const size_t longest = std::ranges::max(std::views::transform(commands, CountCharacters));
  const bool fit = width + longest <= terminal.width;
  if (fit && longest > 0) commands.front() = terminal.Paint("Next", Tone::kHeading);
  const std::vector<std::string> lines = LinesOf(table, terminal);
  std::string text;
  for (const auto& [line, bare, command] : std::views::zip(lines, plain, commands)) {
    text += line;
    if (!command.empty()) {
      text += (fit ? std::string(width - CountCharacters(bare), ' ') : "\n  next: ") + command;
    }
    text += '\n';
  }
  return text;
}

std::string DescribeCost(const v1::Result& result, const Layout& layout, bool with_time) {
  // Every CPU runtime has a measured time, which is seldom what the reader came for.
  const bool is_aside = !result.timed_on().empty() && !layout.everything;
  std::vector<std::string> facts = {DescribeCuts(result),
                                    with_time && !is_aside ? DescribeTime(result) : ""};
  std::erase(facts, "");
  return Join(facts, "; ");
}

std::string DescribeMeasurement(const ModelAnswer& answer, const Layout& layout, bool with_time) {
  const auto found = answer.column->models().find(answer.model->name());
  if (found == answer.column->models().end()) return "";
  const v1::Result& result = ResultOfNodes(found->second);
  std::string lines;
  for (const std::string& facts :
       {result.has_samples() ? DescribeSamples(result) : DescribeTaskMeasure(result),
        DescribeCost(result, layout, with_time)}) {
    if (facts.empty()) continue;
    lines += layout.Line(
        "", std::format("{} on {}: {}", answer.model->name(), answer.column->toolchain(), facts),
        3);
  }
  return lines;
}

std::string CountTheRest(std::span<const ModelAnswer> rest) {
  if (rest.empty()) return "";
  std::vector<std::string> counts;
  const auto is_alike = [](const ModelAnswer& a, const ModelAnswer& b) { return a.kind == b.kind; };
  for (const auto& alike : std::views::chunk_by(rest, is_alike)) {
    counts.push_back(std::format("{} {}", alike.size(), alike.front().Word()));
  }
  return std::format("… and {} more: {}\n", rest.size(), Join(counts));
}

}  // namespace

Tone ToneOf(const ModelAnswer& answer) {
  if (answer.kind == ModelAnswer::Kind::kYes) return Tone::kGood;
  return answer.kind == ModelAnswer::Kind::kNo ? Tone::kBad : Tone::kDoubtful;
}

std::string RenderAnswers(const v1::Report& report, const Layout& layout, const CommandHints& hints,
                          bool with_times) {
  std::vector<ModelAnswer> answers = AnswerForModels(report);
  if (!layout.everything && answers.size() > kMostAnswers) answers = AnswerOnNewest(report);
  if (answers.empty()) return "";
  const size_t shown = layout.everything ? answers.size() : std::min(answers.size(), kMostAnswers);
  Table table;
  table.AddHeading({"Model", "Toolchain", "Works", "Verdict", "Error", "On the CPU"});
  std::vector<std::string> commands = {""};
  std::string measured;
  for (const ModelAnswer& answer : answers | std::views::take(shown)) {
    measured += DescribeMeasurement(answer, layout, with_times);
    table.AddRow(AnswerRow(answer));
    commands.push_back(Printable(NextCommand(answer, report.run().id(), hints)));
  }
  return WithCommands(table, commands, layout.terminal) +
         CountTheRest(std::span(answers).subspan(shown)) + measured;
}

}  // namespace opgrid
