#include "cli/commands/report.h"

#include "cli/farm/await_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/local_pages.h"
#include "cli/farm/run_client.h"

namespace opgrid {

Expected<ExitStatus> Report(const ReportOptions& options, const std::stop_token& stop) {
  TRY(CheckOutputs(options.output));
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  // "last" may come to mean another run while we wait.
  const std::string run = TRY(GetRun(farm.coordinator, options.run)).id();
  std::optional<v1::Report> report;
  if (options.wait) report = TRY(AwaitReport(farm.coordinator, run, stop));
  if (!report) report = TRY(GetReport(farm.coordinator, run));
  AddLocalPage(farm, *report->mutable_run());
  return DeliverReport(*report, options.output, farm, stop);
}

}  // namespace opgrid
