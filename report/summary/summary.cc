#include "report/summary/summary.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "report/analysis/causes.h"
#include "report/analysis/cells.h"
#include "report/analysis/support.h"
#include "report/summary/answer_table.h"
#include "report/summary/changelog.h"
#include "report/summary/chip_summary.h"
#include "report/summary/layout.h"
#include "report/summary/matrix_table.h"
#include "report/summary/remarks.h"
#include "report/summary/survey_summary.h"
#include "report/summary/versions.h"
#include "shared/base/lists.h"
#include "shared/base/text.h"
#include "shared/results/nodes.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr int kScreenLines = 50;
constexpr size_t kMostCauses = 6;
constexpr size_t kMostModels = 4;
constexpr size_t kMostNotes = 5;
constexpr size_t kMostNodes = 3;

std::string Qualifiers(const v1::Result& result) {
  std::string text;
  if (result.due_to() != v1::DUE_TO_UNSPECIFIED) text += ", due to " + WordFor(result.due_to());
  if (IsUnchecked(result)) text += ", unchecked";
  if (result.only_alone()) text += ", only alone";
  if (result.flaky()) text += ", flaky";
  if (result.second_opinion() == v1::SECOND_OPINION_UNCONFIRMED) text += ", unconfirmed";
  if (result.via() > v1::VIA_ALONE) text += ", " + WordFor(result.via());
  return text;
}

class Summary {
 public:
  Summary(const v1::Report& report, const Terminal& terminal, bool everything)
      : report_(report), terminal_(terminal), everything_(everything) {
    for (const v1::Model& model : report.plan().models()) {
      for (const v1::Node& node : model.nodes()) {
        for (const std::string& id : CaseIdsOf(node)) uses_[id].emplace_back(&model, &node);
      }
    }
  }

  std::string Render(const CommandHints& hints) const {
    const Layout layout{terminal_, everything_};
    const std::string changelog = RenderChangelog(report_, layout);
    Entries sections = {RenderMatrix(report_, terminal_, everything_),
                        Section(CauseEntries(), kMostCauses, "cause"),
                        Section(ModelEntries(), kMostModels, "whole-model result"),
                        Section(NoteEntries(), kMostNotes, "note")};
    // What changed is the news, so what is known makes room for it.
    const bool is_long = std::ranges::count(Join(sections, "\n") + changelog, '\n') > kScreenLines;
    const bool is_brief =
        !everything_ && !changelog.empty() && (report_.has_comparison() || is_long);
    if (is_brief) sections.resize(report_.has_comparison() ? 0 : 1);
    if (everything_ || !report_.has_comparison()) {
      sections.push_back(RenderSupportTotals(report_, layout));
      if (!is_brief) sections.push_back(RenderLimits(report_, layout));
    }
    const ChipTables chips = CompareChips(report_);
    // Beside a baseline, only a fix is news enough.
    const bool has_chips =
        !chips.tables.empty() &&
        (everything_ || (chips.is_the_point && (!is_brief || !report_.fixes().empty())));
    if (has_chips)
      sections.insert(sections.begin(), RenderChips(chips, report_.run().id(), layout));
    sections.insert(sections.begin(), RenderAnswers(report_, layout, hints, !has_chips));
    if (everything_) sections.push_back(RenderHistories(report_, layout));
    sections.push_back(RenderRanking(report_, layout));
    if (!changelog.empty()) sections.push_back(RenderNewestWorking(report_, layout));
    sections.push_back(changelog);
    sections.push_back(Totals());
    if (is_brief) {
      sections.back() +=
          std::format("For everything: opgrid report {} --all\n", report_.run().id());
    }
    std::erase(sections, "");
    return Join(sections, "\n");
  }

 private:
  using Entries = std::vector<std::string>;

  std::string Section(const Entries& entries, size_t most, std::string_view noun) const {
    if (everything_ || entries.size() <= most) return Join(entries, "");
    return Join(entries | std::views::take(most), "") +
           std::format("… and {}: opgrid report {} --all\n",
                       Count(entries.size() - most, std::format("more {}", noun)),
                       report_.run().id());
  }

  std::string Line(std::string_view label, std::string_view text, size_t lines = 1) const {
    return Layout{terminal_, everything_}.Line(label, text, lines);
  }

  std::string RemarkLines(const v1::Result& result, bool is_model) const {
    std::string lines;
    if (result.has_simulator()) {
      lines += Line("  but    ", "in its simulator: " + WordFor(result.simulator().verdict()));
    }
    for (const auto& [label, text] : ListRemarks(result, is_model, everything_)) {
      lines += Line(std::format("  {:7}", label), text, 2);
    }
    return lines;
  }

  std::string Title(std::string_view subject, const v1::Result& result,
                    const std::vector<std::string>& toolchains, std::string_view extent) const {
    return std::format("{}: {} on {} ({}{})\n", terminal_.Paint(Printable(subject), Tone::kHeading),
                       terminal_.Paint(WordFor(result.verdict()), ToneOf(result.verdict())),
                       Join(toolchains), extent, Qualifiers(result));
  }

  std::string ListNodes(const Cases& cases) const {
    std::map<std::string, std::vector<std::string>> nodes_by_model;
    for (const v1::Case* one : cases) {
      if (!uses_.contains(one->id())) continue;
      for (const auto& [model, node] : uses_.at(one->id())) {
        nodes_by_model[model->name()].push_back(NodeLabel(*node));
      }
    }
    const auto list = [&](const auto& entry) {
      const auto& [model, nodes] = entry;
      return std::format("{}: {}", model,
                         JoinFirst(nodes, everything_ ? nodes.size() : kMostNodes));
    };
    return Join(std::views::transform(nodes_by_model, list), "; ");
  }

  Entries CauseEntries() const {
    Entries entries;
    for (const Cause& cause : GroupByCause(report_, everything_)) {
      const v1::Case& first = *cause.cases.front();
      entries.push_back(
          Title(first.op(), *cause.result, cause.toolchains, Extent(cause.cases)) +
          Line("  when   ", Contrast(cause.cases, cause.passing, cause.result->edge_search())) +
          Line("  nodes  ", ListNodes(cause.cases)) +
          Line("  says   ", WithOwnName(cause.result->message(), report_.plan(), first.id()), 2) +
          RemarkLines(*cause.result, false));
    }
    return entries;
  }

  static bool HasFailingCase(const v1::Model& model, const v1::Column& column,
                             v1::Verdict verdict) {
    return std::ranges::any_of(model.nodes(), [&](const v1::Node& node) {
      return std::ranges::any_of(CaseIdsOf(node), [&](const std::string& id) {
        return VerdictOf(column, {.key = id}) == verdict;
      });
    });
  }

  /// A whole model that fails as one of its cases does is no news, so it is left to the matrix.
  Entries ModelEntries() const {
    Entries entries;
    for (const ModelAnswer& answer : AnswerForModels(report_)) {
      const v1::Model& model = *answer.model;
      const v1::Column& column = *answer.column;
      const v1::Result& result = *answer.result;
      if (result.verdict() == v1::VERDICT_UNSPECIFIED) continue;
      const bool is_plain_pass = result.verdict() == v1::VERDICT_PASS && result.warnings().empty();
      if (is_plain_pass || result.verdict() == v1::VERDICT_ERROR) continue;
      const bool has_like_case =
          IsFinding(result.verdict()) && result.warnings().empty() && !result.has_converted() &&
          result.due_to() == v1::DUE_TO_UNSPECIFIED && !result.has_culprit() &&
          result.reduction_note().empty() && HasFailingCase(model, column, result.verdict());
      if (has_like_case && !everything_) continue;
      const bool is_alone = IsFinding(result.verdict()) && !report_.plan().cases().empty() &&
                            !result.has_converted() &&
                            !HasFailingCase(model, column, result.verdict());
      entries.push_back(
          Title(model.name(), result, {column.toolchain()},
                is_alone ? "whole model; no single case has this failure" : "whole model") +
          Line("  says   ",
               result.on_cpu().empty() || !Works(result.verdict()) ? result.message() : "", 3) +
          RemarkLines(result, true));
    }
    return entries;
  }

  std::string OnlyAloneNote(const v1::Column& column) const {
    std::set<std::string> ops;
    for (const v1::Case& one : report_.plan().cases()) {
      const v1::Result* result = ResultOf(column, Subject::Of(one));
      if (result != nullptr && result->only_alone()) ops.insert(one.op());
    }
    if (ops.empty() || everything_) return "";
    return Line("note: ",
                std::format("{}: refused or on the CPU only alone, and not in the model: {}",
                            column.toolchain(), Join(ops)),
                2);
  }

  Entries NoteEntries() const {
    Entries entries;
    const auto add = [&](const v1::Model& model, std::string_view text) {
      entries.push_back(Line("note: ", std::format("{}: {}", model.name(), text), 2));
    };
    for (const v1::Column& column : report_.columns()) {
      const auto disagrees = [](const auto& cell) { return cell.second.has_simulator(); };
      const size_t cells = std::ranges::count_if(column.cases(), disagrees) +
                           std::ranges::count_if(column.models(), disagrees);
      if (cells == 0) continue;
      entries.push_back(
          Line("note: ", std::format("{}: the simulator disagrees with the board in {}",
                                     column.toolchain(), Count(cells, "cell"))));
    }
    for (const v1::Column& column : report_.columns()) entries.push_back(OnlyAloneNote(column));
    std::erase(entries, "");
    for (const v1::Model& model : report_.plan().models()) {
      for (const auto& [reason, nodes] : SkippedNodes(model)) {
        add(model, std::format("skipped {}: {}", JoinFirst(nodes, 1), reason));
      }
    }
    for (const v1::Model& model : report_.plan().models()) {
      for (const std::string& note : model.notes()) add(model, note);
    }
    return entries;
  }

  std::string Totals() const {
    std::map<v1::Node::FateCase, size_t> nodes;
    for (const v1::Model& model : report_.plan().models()) {
      for (const v1::Node& node : model.nodes()) ++nodes[node.fate_case()];
    }
    size_t results = 0;
    size_t cached = 0;
    size_t rechecked = 0;
    for (const v1::ToolchainProgress& toolchain : report_.run().toolchains()) {
      results += toolchain.done();
      cached += toolchain.cached();
      rechecked += toolchain.rechecked();
    }
    const SurveyExtent survey(report_.plan());
    std::string extent;
    if (!report_.plan().models().empty()) {
      extent = std::format("{} from {}; {} folded into constants, {} skipped.\n",
                           Count(report_.plan().cases_size() - survey.cases, "case"),
                           Count(nodes[v1::Node::kCaseId], "node"),
                           Count(nodes[v1::Node::kFolded], "node"), nodes[v1::Node::kSkipped]);
    }
    if (survey.cases > 0) extent += std::format("A survey of {}.\n", survey.Describe());
    return std::format(
        "{}Run {}: {} in {}, {} from the cache{}.\n{}", extent, report_.run().id(),
        Count(CountCells(report_, IsFinding) + CountFindingsOfSearch(report_), "finding"),
        Count(results, "job"), cached,
        rechecked == 0 ? "" : std::format(", {} rechecked", rechecked),
        report_.run().page().empty() ? "" : Printable(report_.run().page()) + "\n");
  }

  const v1::Report& report_;
  const Terminal& terminal_;
  const bool everything_;
  /// By case id.
  std::map<std::string, std::vector<std::pair<const v1::Model*, const v1::Node*>>> uses_;
};

}  // namespace

std::string RenderSummary(const v1::Report& report, const Terminal& terminal, bool everything,
                          const CommandHints& hints) {
  return Summary(report, terminal, everything).Render(hints);
}

}  // namespace opgrid
