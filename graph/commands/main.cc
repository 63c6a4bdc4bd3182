// opgrid-model: the commands that need ONNX's operators or the reference, which take long to load.

#include <CLI/CLI.hpp>
#include <unistd.h>

#include <csignal>
#include <map>

#include "graph/commands/edit.h"
#include "graph/commands/inspect.h"
#include "graph/commands/merge.h"
#include "graph/commands/scrub.h"
#include "shared/flags/repeated_flag.h"
#include "shared/program/program.h"

namespace opgrid {
namespace {

/// ONNX's library and ONNX Runtime do crash on some models, and that should not look like ours.
void ExplainCrashes() {
  for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) {
    std::signal(crash, [](int) {
      constexpr std::string_view kMessage =
          "opgrid: crashed on this model, and wrote nothing; if ONNX Runtime is the cause, "
          "--no-verify does without it\n";
      std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
      _exit(std::to_underlying(ExitStatus::kIncomplete));
    });
  }
}

void AddWriteFlags(CLI::App& command, WriteOptions& options) {
  command.add_option("-o,--output", options.output, "The new model")->type_name("OUT")->required();
  AddRepeated(command, "--value", options.inputs.values, "NAME=16000",
              "Verify with this in an input");
  AddRepeated(command, "--input", options.inputs.inputs, "NAME=FILE",
              "Verify on a .npy or .pb file");
  command.add_flag("--no-verify", options.no_verify, "Do not run the models");
  command.add_flag("--force", options.force, "Write a result that fails a check");
}

CLI::App& AddInspect(CLI::App& app, InspectOptions& options) {
  CLI::App& command =
      *app.add_subcommand("inspect", "Show what a model holds, and what is invalid");
  command.footer("Example:\n  opgrid inspect model.onnx --node op:Split");
  command.add_option("MODEL", options.model, "An ONNX file")->type_name("")->required();
  command.add_option("--node", options.nodes, "Show nodes: a name, a regex, op:TYPE or #PATH")
      ->type_name("NODES");
  command.add_option("--json", options.json, "Write JSON, to standard output if there is no FILE")
      ->type_name("[FILE]")
      ->expected(0, 1)
      ->default_str("-");
  return command;
}

CLI::App& AddEdit(CLI::App& app, EditOptions& options) {
  CLI::App& command = *app.add_subcommand("edit", "Change a model, then sort, check and verify it");
  command.footer(
      "NODES is a node's name, a regular expression, op:TYPE or #PATH. VALUES is A,B,...\n\n"
      "Example:\n  opgrid edit model.onnx -o unfused.onnx --break-fusion 'norm.*Div'");
  command.add_option("MODEL", options.model, "An ONNX file")->type_name("")->required();
  AddWriteFlags(command, options.write);
  for (const EditKind& kind : EditKinds()) {
    const std::string flag(kind.flag);
    const std::string description(kind.description);
    const auto add = [&options, &kind](const std::vector<std::string>& arguments) {
      options.edits.push_back({&kind, arguments});
    };
    CLI::Option* option = nullptr;
    if (kind.form.empty()) {
      option = command.add_flag_callback(flag, [add] { add({}); }, description);
    } else if (kind.form.contains(' ')) {
      option = command.add_option_function<std::pair<std::string, std::string>>(
          flag, [add](const auto& two) { add({two.first, two.second}); }, description);
    } else {
      option = command.add_option_function<std::string>(
          flag, [add](const std::string& one) { add({one}); }, description);
    }
    option->trigger_on_parse()->type_name(std::string(kind.form))->group("EDITS, applied in order");
  }
  return command;
}

void AddMerge(CLI::App& app, MergeOptions& options) {
  CLI::App& command = *app.add_subcommand("merge", "Join models on a shared input");
  command.footer("Example:\n  opgrid merge a.onnx b.onnx c.onnx -o all.onnx --combine sum");
  command.add_option("MODEL", options.models, "Two or more ONNX files")->type_name("")->required();
  AddWriteFlags(command, options.write);
  static const std::map<std::string, Combination> combinations = {{"sum", Combination::kSum},
                                                                  {"mean", Combination::kMean},
                                                                  {"concat", Combination::kConcat},
                                                                  {"none", Combination::kNone}};
  command
      .add_option_function<std::string>(
          "--combine",
          [&](const std::string& word) { options.rules.combination = combinations.at(word); },
          "What becomes of the outputs [sum]")
      ->check(CLI::IsMember(combinations).description(""))
      ->type_name("sum|mean|concat|none");
  command.add_option("--axis", options.rules.axis, "The axis for concat [0]")->type_name("N");
  AddRepeated(command, "--prefix", options.prefixes, "TEXT",
              "One for each model [its file's name and /]");
  AddRepeated(command, "--shape", options.shapes, "NAME=1,3,224,224", "Fix an input's shape first");
}

CLI::App& AddScrub(CLI::App& app, ScrubOptions& options) {
  CLI::App& command = *app.add_subcommand("scrub")->group("");
  command.add_option("BLOBS", options.blobs)->required();
  command.add_option("TRIAL", options.trial)->required();
  return command;
}

int Main(int argc, char** argv) {
  CLI::App app("Inspects, edits and merges ONNX models.", "opgrid");
  app.require_subcommand(1);
  InspectOptions inspect_options;
  EditOptions edit_options;
  MergeOptions merge_options;
  ScrubOptions scrub_options;
  const CLI::App& scrub = AddScrub(app, scrub_options);
  const CLI::App& inspect = AddInspect(app, inspect_options);
  const CLI::App& edit = AddEdit(app, edit_options);
  AddMerge(app, merge_options);
  ExplainCrashes();
  std::signal(SIGPIPE, SIG_IGN);
  return RunProgram(app, argc, argv, [&] {
    if (scrub.parsed()) return ScrubTrial(scrub_options);
    if (inspect.parsed()) return Inspect(inspect_options);
    return edit.parsed() ? Edit(edit_options) : Merge(merge_options);
  });
}

}  // namespace
}  // namespace opgrid

int main(int argc, char** argv) { return opgrid::GuardMain(opgrid::Main, argc, argv); }
