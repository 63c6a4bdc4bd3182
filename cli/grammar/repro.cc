#include "cli/repro/repro.h"

#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"
#include "shared/flags/toolchain_flags.h"

namespace opgrid {

void AddRepro(Grammar& grammar) {
  auto [command, options] = grammar.Add("repro", "Write a folder for a vendor's bug tracker",
                                        "repro last model.onnx -o bug --scrub", Repro);
  AddRun(command, options.run, options.server);
  command.add_option("CASE", options.subject, "The start of a case's id, or a model's name")
      ->type_name("")
      ->required();
  command.add_option("-o,--output", options.output, "A new folder")->type_name("DIR")->required();
  command.add_flag("--whole", options.whole, "Send the whole model, not the part that fails alike");
  CLI::Option* scrub =
      command.add_flag("--scrub", options.scrub,
                       "Replace weights, data and names, and confirm that the fault remains");
  for (CLI::Option* local : AddToolchainFlags(command, options.toolchains)) {
    local->needs(scrub)->excludes("--server");
  }
  command.add_option("--pool", options.pool, "Confirm it in this pool of the farm's workers")
      ->needs(scrub, command.get_option("--server"));
}

}  // namespace opgrid
