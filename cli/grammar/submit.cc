#include "cli/commands/submit.h"

#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"
#include "cli/grammar/farm_flags.h"
#include "cli/grammar/output_flags.h"
#include "cli/suite/survey_options.h"

namespace opgrid {
namespace {

/// Where a run goes, what it is compared with, and what is written of it. Returns --detach.
CLI::Option* AddRunFlags(CLI::App& command, SubmitOptions& options) {
  command
      .add_option("--baseline", options.baseline,
                  "Fail only for regressions since a run, the last complete one, or a report")
      ->type_name("RUN|last|REPORT.json")
      ->check(RefuseEmpty);
  CLI::Option* server = AddFarmFlags(command, options);
  AddParsed(command, "--recheck", "Run this share of the cached results again, chosen at random",
            ParseRecheck, [&recheck = options.recheck](double share) { recheck = share; })
      ->type_name("SHARE");
  CLI::Option* detach =
      command.add_flag("--detach", options.detach, "Print the run's id, and do not wait");
  detach->needs(server);
  for (CLI::Option* file : AddOutputs(command, options.output)) detach->excludes(file);
  return detach;
}

}  // namespace

void AddSubmit(Grammar& grammar) {
  auto [command, options] = grammar.Add("submit", "Test models on toolchains and print the matrix",
                                        "submit model.onnx -t opencv@4.13.0\n"
                                        "  opgrid submit --suite nightly.yaml --baseline last",
                                        Submit);
  AddModels(command, options.models, options.inputs);
  command.get_option("MODEL")->required(false);
  command.add_option("--suite", options.suite, "A YAML file of further models and toolchains")
      ->type_name("FILE")
      ->check(RefuseEmpty);
  CLI::Option* detach = AddRunFlags(command, options);
  AddWholeModelFlags(command, options);
  command.add_flag(
      "--no-reduce", options.no_reduce,
      "Do not look for the culprit in a failing model, or for variants of a case that pass");
  JudgingOptions& judging = options.judging;
  AddParsed(command, "--fail-on",
            "Also fail for whole models that are fallback, inconclusive, unchecked or slower",
            ParseFailOn, [&judging](std::set<v1::FailOn> kinds) { judging.fail_on.merge(kinds); })
      ->type_name("KIND,...");
  AddParsed(command, "--max-slowdown", "By how much a time may grow, for --fail-on slower [10%]",
            ParseShare, [&judging](double share) { judging.max_slowdown = share; })
      ->type_name("SHARE");
  const auto request = [&fix = options.fix]() -> v1::FixRequest& {
    return fix ? *fix : fix.emplace();
  };
  CLI::Option* fix = command.add_flag_callback(
      "--fix", [request] { request(); },
      "Also find out whether 'opgrid fix' makes each model work");
  command
      .add_option_function<uint32_t>(
          "--budget", [request](uint32_t jobs) { request().set_budget(jobs); },
          "The most jobs that each search of --fix may take [2000]")
      ->type_name("JOBS")
      ->check(CLI::Range(1, 100'000))
      ->needs(fix);
  AddParsed(command, "--only", "Run the whole models, and no cases", ParseOnly,
            [&judging](bool models_only) { judging.models_only = models_only; })
      ->type_name("models");
  command
      .add_option("--save-outputs", options.save_outputs,
                  "Write what the toolchains compute for each whole model, as .npz files")
      ->type_name("DIR")
      ->check(RefuseEmpty)
      ->excludes(detach);
}

void AddSurvey(Grammar& grammar) {
  auto [command, options] =
      grammar.Add("survey", "Test all of ONNX's operators on toolchains, with no model",
                  "survey -t opencv@4.13.0 --html survey.html\n"
                  "  opgrid survey -t rk3588 --ops Conv,Resize --depth full",
                  Submit);
  v1::SurveyRequest& request = options.survey.emplace();
  const auto add_ops = [&request](const std::string& names) {
    return AddSurveyOps(names, request).transform([] { return true; });
  };
  AddParsed(command, "--ops", "Only these operators and patterns", add_ops, [](bool) {
  })->type_name("Conv,Resize");
  AddParsed(command, "--depth", "full has more cases, and searches for exact limits [quick]",
            ParseDepth, [&request](v1::SurveyRequest::Depth depth) { request.set_depth(depth); })
      ->type_name("quick|full");
  command.add_flag_callback(
      "--fix", [&request] { request.set_fix(true); },
      "Also find out which limits 'opgrid fix' cures");
  AddRunFlags(command, options);
}

}  // namespace opgrid
