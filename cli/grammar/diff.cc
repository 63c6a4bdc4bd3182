#include "cli/commands/diff.h"

#include "cli/grammar/commands.h"
#include "cli/grammar/farm_flags.h"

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
  command
      .add_option_function<std::string>(
          "--fail-on", [&slower = options.fails_on_slower](const std::string&) { slower = true; },
          "Count a model that has become slower as a regression [as NEW did]")
      ->check(CLI::IsMember({"slower"}).description(""))
      ->type_name("slower");
  AddParsed(command, "--max-slowdown", "By how much a time may grow [as in NEW, or 10%]",
            ParseShare, [&margin = options.max_slowdown](double share) { margin = share; })
      ->type_name("SHARE");
  command.add_flag("--all", options.everything, "Print every change, not one screen's worth");
}

}  // namespace opgrid
