#include "cli/commands/runs.h"

#include <absl/time/time.h>
#include <unistd.h>

#include <ranges>

#include "cli/farm/await_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "shared/base/text.h"
#include "shared/results/verdict.h"
#include "shared/terminal/table.h"

namespace opgrid {
namespace {

std::string DescribeWork(const v1::Run& run) {
  if (!run.suite().empty()) return "suite " + run.suite();
  if (!run.has_survey()) return Join(run.models());
  return run.survey().ops().empty() ? "survey" : "survey of " + Join(run.survey().ops());
}

Table::Row ToRow(const v1::Run& run) {
  const auto once_final = [&](uint64_t count) {
    return IsFinal(run.state()) ? std::to_string(count) : "-";
  };
  return {{run.id()},
          {absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(run.submitted().seconds()),
                            absl::LocalTimeZone())},
          {WordFor(run.state())},
          {once_final(run.findings())},
          {run.baseline().empty() ? "-" : once_final(run.regressions())},
          {once_final(run.errors())},
          {Shorten(DescribeWork(run), 40)},
          {Join(std::views::transform(run.toolchains(), &v1::ToolchainProgress::toolchain))}};
}

}  // namespace

Expected<ExitStatus> Runs(const RunsOptions& options, const std::stop_token& stop) {
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  Table table;
  table.AddHeading(
      {"Run", "Submitted", "State", "Findings", "Regressions", "Errors", "Models", "Toolchains"});
  for (const v1::Run& run : TRY(ListRuns(farm.coordinator, options.limit)))
    table.AddRow(ToRow(run));
  Print(table.Render(Terminal::Of(STDOUT_FILENO)));
  return ExitStatus::kClean;
}

Expected<ExitStatus> Cancel(const CancelOptions& options, const std::stop_token& stop) {
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Run run = TRY(GetRun(farm.coordinator, options.run));
  if (IsFinal(run.state())) {
    Say(std::format("run {} has already ended", run.id()));
    return ExitStatus::kClean;
  }
  TRY(CancelRun(farm.coordinator, run.id()));
  TRY(AwaitRun(farm.coordinator, run.id(), stop));
  return ExitStatus::kClean;
}

}  // namespace opgrid
