#include "cli/device/export.h"

#include "cli/device/dependent_run.h"
#include "cli/farm/farm_link.h"
#include "cli/farm/run_client.h"
#include "shared/base/files.h"
#include "shared/base/text.h"
#include "shared/exports/export_folder.h"
#include "shared/results/verdict.h"
#include "shared/terminal/terminal.h"

namespace opgrid {
namespace {

Expected<Toolchain> ChooseExported(const ToolchainFlags& flags) {
  std::vector<Toolchain> toolchains = TRY(ChooseToolchains(flags));
  if (toolchains.size() != 1) return Invalid("an export is for one toolchain");
  if (!toolchains.front().RunsOnBoard()) {
    return Invalid("{} has no 'board' in its recipe, so nothing says how to run it on a device",
                   toolchains.front().id().Text());
  }
  return std::move(toolchains.front());
}

/// Results that a device has left there would be lost, or mixed with another export's.
Expected<std::filesystem::path> CheckDestination(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::path place = (weakly_canonical(absolute(folder), error) / "").parent_path();
  if (exists(place, error) && (!is_directory(place, error) || !is_empty(place, error))) {
    return Invalid("{} is in the way; export into a new or empty folder", folder.native());
  }
  return place;
}

}  // namespace

Expected<ExitStatus> ExportRun(const ExportOptions& options, const std::stop_token& stop) {
  const Toolchain toolchain = TRY(ChooseExported(options.toolchains));
  const std::filesystem::path destination = TRY(CheckDestination(options.folder));
  const FarmLink farm = TRY(LinkToFarm(options.server, stop));
  v1::Errand parent;
  parent.set_run(TRY(GetRun(farm.coordinator, options.run, {}, stop)).id());
  TRY(Prepare({toolchain}, stop, Say));

  // It appears whole or not at all.
  const ScratchFolder scratch = TRY(ScratchFolder::CreateIn(destination.parent_path()));
  const std::filesystem::path draft = scratch.path() / "export";
  const v1::Report report = TRY(WithContext(
      "nothing was exported", RunDependent(farm.coordinator, parent, toolchain.id().Text(),
                                           {.toolchains = options.toolchains,
                                            .jobs = options.jobs,
                                            .server = options.server,
                                            .more_arguments = {"--export", draft}},
                                           stop)));
  const size_t payloads = ExportFolder(draft).ListPayloads().size();
  v1::Export manifest = DescribeToolchain(toolchain);
  manifest.set_run(parent.run());
  manifest.set_trials(DigestOfTrials(report.plan()));
  TRY(ExportFolder(draft).Describe(manifest));
  if (rename(draft.c_str(), destination.c_str()) != 0) {
    return SystemError("create", options.folder.native());
  }

  const std::string name = Printable(options.folder.native());
  Print(std::format("Exported {} of run {} for {} to {}.\n", Count(payloads, "case"), parent.run(),
                    manifest.toolchain(), name));
  if (report.run().findings() > 0) {
    Print(std::format("{} came up on this machine already, and the import will include them.\n",
                      Count(report.run().findings(), "finding")));
  }
  Print(
      std::format("  1. Copy the folder to the device, and run 'sh run.sh' in it.\n"
                  "  2. Copy its results/ back into {0}.\n"
                  "  3. opgrid import {0}\n",
                  name));
  if (report.run().errors() == 0) return ExitStatus::kClean;
  Say(std::format("{} could not be exported; the import will say why",
                  Count(report.run().errors(), "case")));
  return ExitStatus::kIncomplete;
}

}  // namespace opgrid
