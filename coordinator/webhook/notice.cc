#include "coordinator/webhook/notice.h"

#include <absl/strings/str_replace.h>

#include <format>
#include <ranges>

#include "report/analysis/outcome.h"
#include "report/analysis/overview.h"
#include "report/analysis/slowdowns.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

constexpr size_t kMostNoticeLines = 8;

/// Slack reads <...> even in code, and chats disagree on entities and on fences of two backticks.
std::string ChatCode(std::string_view text) {
  return std::format("`{}`", absl::StrReplaceAll(Shorten(Printable(text), 200),
                                                 {{"`", "'"}, {"<", "‹"}, {">", "›"}}));
}

std::string DescribeGroup(const ChangeGroup& group) {
  const v1::CellChange& change = *group.first;
  const std::string subject =
      change.has_model()
          ? ChatCode(change.model()) +
                (group.cells > 1 ? " and " + Count(group.cells - 1, "more model") : "")
          : std::format("{} ({})", ChatCode(change.op()), Count(group.cells, "case"));
  const std::string before =
      change.old_verdict() == v1::VERDICT_UNSPECIFIED ? "new" : WordFor(change.old_verdict());
  return std::format("{} on {}: {}", subject, ChatCode(change.new_toolchain()),
                     IsOnlySlower(change)
                         ? DescribeSlowdown(change.slowdown())
                         : std::format("{} → {}", before, WordFor(change.new_verdict())));
}

std::vector<std::string> ListDetails(const v1::Report& report) {
  std::vector<std::string> lines(std::from_range,
                                 std::views::transform(ListGaps(report), ChatCode));
  if (!report.has_comparison()) return lines;
  const Grid grid(report);
  lines.append_range(std::views::transform(std::vector(SummariseChanges(grid).front().regressions),
                                           DescribeGroup));
  for (const v1::NewLimit& limit : report.comparison().new_limits()) {
    lines.push_back(std::format("{} on {}: {}", ChatCode(limit.op()),
                                ChatCode(limit.new_toolchain()), ChatCode(limit.text())));
  }
  return lines;
}

}  // namespace

std::string WriteNotice(const v1::Report& report) {
  const v1::Run& run = report.run();
  std::vector<std::string> news;
  if (run.regressions() > 0) news.push_back("has " + Count(run.regressions(), "regression"));
  if (!run.complete()) news.emplace_back("is incomplete");
  std::string text =
      std::format("opgrid: run {} of {} {}.", run.id(), ChatCode(run.suite()), Join(news, " and "));
  const std::vector<std::string> details = report.has_plan() || !run.failure().empty()
                                               ? ListDetails(report)
                                               : std::vector<std::string>();
  for (const std::string& line : std::views::take(details, kMostNoticeLines)) text += "\n• " + line;
  if (details.size() > kMostNoticeLines) {
    text += std::format("\n• and {} more", details.size() - kMostNoticeLines);
  }
  return run.page().empty() ? text : text + "\n" + run.page();
}

}  // namespace opgrid
