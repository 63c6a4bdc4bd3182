#include "cli/device/export.h"
#include "cli/device/import.h"
#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"
#include "cli/grammar/output_flags.h"
#include "shared/flags/toolchain_flags.h"
#include "shared/program/program.h"

namespace opgrid {

void AddDeviceCommands(Grammar& grammar) {
  auto [exporting, export_options] =
      grammar.Add("export", "Pack a run's cases for a device that only a person can reach",
                  "export last -t rknn-board@2.3.2:rk3588 -o stick/cases", ExportRun);
  AddRun(exporting, export_options.run, export_options.server);
  AddToolchainFlags(exporting, export_options.toolchains);
  exporting.get_option("--toolchain")->required();
  exporting.remove_option(exporting.get_option("--boards"));
  exporting.add_option("-o,--output", export_options.folder, "A new or empty folder")
      ->type_name("DIR")
      ->required();
  export_options.jobs = CountCores();
  exporting.add_option("-j,--jobs", export_options.jobs, "Cases compiled at once [one per core]")
      ->check(CLI::Range(1, kMostJobs));

  auto [importing, import_options] =
      grammar.Add("import", "Add an exported device's results to the run's matrix",
                  "import stick/cases", ImportResults);
  importing
      .add_option("DIR", import_options.folder, "The export, with the device's results/ in it")
      ->type_name("")
      ->required();
  importing.add_option("--into", import_options.into, "Another run of the same models and inputs")
      ->type_name("RUN");
  AddServer(importing, import_options.server);
  AddOutputs(importing, import_options.output);
}

}  // namespace opgrid
