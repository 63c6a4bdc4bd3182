#include "cli/device/import.h"

#include <algorithm>

#include "cli/device/dependent_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "shared/base/text.h"
#include "shared/exports/export_folder.h"
#include "shared/program/program.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

/// Says at once what is missing or foreign. The worker checks each result.
Expected<> SurveyResults(const ExportFolder& folder) {
  const std::set<std::string> payloads = folder.ListPayloads();
  const std::set<std::string> results = folder.ListResults();
  const std::string place = Printable(folder.Results().native());
  if (std::error_code error; !exists(folder.Results() / ExportFolder::kControl, error)) {
    return Invalid("{} has no results: run 'sh run.sh' on the device, and copy its results/ there",
                   place);
  }
  const size_t answered =
      std::ranges::count_if(payloads, [&](const auto& name) { return results.contains(name); });
  if (answered == 0 && !results.empty() && !payloads.empty()) {
    return Invalid("{} holds the results of another export", place);
  }
  if (answered < results.size() && !payloads.empty()) {
    Say(std::format("ignoring {} of another export", Count(results.size() - answered, "result")));
  }
  if (answered < payloads.size()) {
    Say(std::format("the device has run {} of {}; finish there, and import again", answered,
                    Count(payloads.size(), "case")));
  }
  return {};
}

Expected<v1::Report> FindRunToJoin(const Connection& coordinator, const ImportOptions& options,
                                   const v1::Export& manifest, const std::stop_token& stop) {
  Expected<v1::Report> report =
      GetReport(coordinator, options.into.empty() ? manifest.run() : options.into, stop);
  if (!report && report.error().kind == Error::Kind::kNotFound && options.into.empty()) {
    return Invalid(
        "the export is of run {}, which this farm does not have; give its --server, or submit the "
        "same models again and name that run with --into",
        Printable(manifest.run()));
  }
  if (DigestOfTrials(TRY(report).plan()) != manifest.trials()) {
    return Invalid("run {} has other models or inputs than the export", report->run().id());
  }
  return report;
}

}  // namespace

Expected<ExitStatus> ImportResults(const ImportOptions& options, const std::stop_token& stop) {
  const ExportFolder folder(options.folder);
  const v1::Export manifest = TRY(folder.ReadDescription());
  const Toolchain toolchain = TRY(RecallToolchain(manifest));
  TRY(SurveyResults(folder));
  TRY(CheckOutputs(options.output));
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  const v1::Report before = TRY(FindRunToJoin(farm.coordinator, options, manifest, stop));

  v1::Errand parent;
  parent.set_run(before.run().id());
  parent.set_join(true);
  const OwnWorker worker{
      .jobs = CountCores(),
      .has_second_opinion = TRY(InstallSecondOpinion({toolchain}, stop, Say)).has_value(),
      .server = options.server,
      .more_arguments = {"--import", absolute(options.folder)}};
  TRY(WithContext("nothing was imported",
                  RunDependent(farm.coordinator, parent, manifest.toolchain(), worker, stop)));
  if (std::ranges::contains(before.columns(), manifest.toolchain(), &v1::Column::toolchain)) {
    Say(std::format("replaced the run's earlier results for {}", manifest.toolchain()));
  }
  return DeliverReport(TRY(GetReport(farm.coordinator, parent.run(), stop)), options.output, farm,
                       stop);
}

}  // namespace opgrid
