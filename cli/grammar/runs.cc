#include "cli/commands/runs.h"

#include "cli/commands/log.h"
#include "cli/commands/report.h"
#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"
#include "cli/grammar/output_flags.h"

namespace opgrid {

void AddRunCommands(Grammar& grammar) {
  auto [report, report_options] =
      grammar.Add("report", "Print a run's matrix", "report last --html report.html", Report);
  AddRun(report, report_options.run, report_options.server);
  report.add_flag("--wait", report_options.wait, "Wait until the run has ended");
  AddOutputs(report, report_options.output);

  auto [log, log_options] = grammar.Add("log", "Print a case's configuration and the tools' output",
                                        "log last model.onnx", Log);
  AddRun(log, log_options.run, log_options.server);
  log.add_option("CASE", log_options.subject,
                 "The start of a case's id, or the name of a model, node or operator")
      ->type_name("")
      ->required();
  log.add_option("-t,--toolchain", log_options.toolchain, "Only this one")->type_name("ID");

  auto [runs, runs_options] =
      grammar.Add("runs", "List runs, newest first", "runs --limit 5", Runs);
  AddServer(runs, runs_options.server);
  runs.add_option("--limit", runs_options.limit, "How many; 0 is all")->capture_default_str();
  runs.add_option("--json", runs_options.json, "Write them as JSON; alone, print it")
      ->type_name("FILE")
      ->expected(0, 1)
      ->default_str("-");

  auto [cancel, cancel_options] = grammar.Add("cancel", "End a run with the results that it has",
                                              "cancel last --server 127.0.0.1:7450", Cancel);
  AddRun(cancel, cancel_options.run, cancel_options.server);
}

}  // namespace opgrid
