#include "cli/commands/diff.h"

#include "cli/grammar/commands.h"

namespace opgrid {

void AddDiff(Grammar& grammar) {
  auto [command, options] = grammar.Add(
      "diff", "Compare two reports, or two versions within one",
      "diff monday.json tuesday.json\n  opgrid diff report.json --from 4.6.0 --to 4.13.0", Diff);
  command.add_option("OLD", options.old_file, "A JSON report")->type_name("")->required();
  command.add_option("NEW", options.new_file, "A later one [OLD's newest versions]")->type_name("");
  command.add_option("--from", options.from, "The old toolchain [the version before the new one]")
      ->type_name("ID|VERSION");
  command.add_option("--to", options.to, "The new toolchain")->type_name("ID|VERSION");
  command.add_option("--json", options.json, "Write the changes; '-' prints them instead")
      ->type_name("FILE");
  command.add_flag("--all", options.everything, "Print every change, not one screen's worth");
}

}  // namespace opgrid
