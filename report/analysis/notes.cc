#include "report/analysis/notes.h"

#include <format>
#include <ranges>

#include "shared/base/lists.h"
#include "shared/results/verdict.h"

namespace opgrid {
namespace {

std::string DescribeStale(const v1::ToolchainProgress& progress) {
  constexpr size_t kMostNamed = 5;
  const auto describe = [](const v1::StaleResult& result) {
    return std::format("{} ({} → {})", result.subject(), WordFor(result.cached()),
                       WordFor(result.now()));
  };
  return std::format(
      "the cache of {} was stale: the recheck found {}, so all its results were run again. Add "
      "what has changed to the recipe's 'watch'. Changed: {}",
      progress.toolchain(), Count(progress.stale().count(), "different result"),
      JoinFirst(std::views::transform(progress.stale().results(), describe), kMostNamed));
}

}  // namespace

std::vector<std::string> ListNotes(const v1::Run& run) {
  std::vector<std::string> notes;
  for (const v1::ToolchainProgress& progress : run.toolchains()) {
    if (progress.has_stale()) notes.push_back(DescribeStale(progress));
    if (!progress.disagreement().empty()) notes.push_back(progress.disagreement());
    if (progress.restarts() == 0) continue;
    notes.push_back(std::format("{} changed during the run, so all its jobs began again ({})",
                                progress.toolchain(), Count(progress.restarts(), "time")));
  }
  notes.append_range(run.notes());
  return notes;
}

std::vector<std::string> ListAllNotes(const v1::Report& report) {
  std::vector<std::string> notes = ListNotes(report.run());
  notes.append_range(report.comparison().notes());
  return notes;
}

}  // namespace opgrid
