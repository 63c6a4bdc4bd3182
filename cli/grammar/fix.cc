#include "cli/fix/fix.h"

#include "cli/grammar/commands.h"
#include "cli/grammar/common_flags.h"
#include "cli/grammar/farm_flags.h"
#include "shared/flags/repeated_flag.h"
#include "shared/rewrites/catalog.h"

namespace opgrid {

void AddFix(Grammar& grammar) {
  auto [command, options] = grammar.Add(
      "fix", "Rewrite a model until it works on a toolchain",
      "fix model.onnx -t opencv@4.13.0 -o fixed.onnx --shape input=1,3,224,224", FixModel);
  AddModels(command, options.submit.models, options.submit.inputs);
  command.get_option("MODEL")->description("An ONNX file")->expected(1);
  command.add_option("-o,--output", options.output, "Where the model goes if it works")
      ->type_name("FILE")
      ->check(RefuseEmpty);
  CLI::Option* bundle = command
                            .add_option("--bundle", options.bundle,
                                        "Write the compiled model and its scripts, by any cure")
                            ->type_name("DIR")
                            ->check(RefuseEmpty);
  command.add_flag("--approximate", options.approximate, "Let the bundle approximate an operator")
      ->needs(bundle);
  AddFarmFlags(command, options.submit);
  AddWholeModelFlags(command, options.submit);
  command
      .add_option("--survey", options.survey,
                  "First try the rewrites that a survey of the toolchain favours")
      ->type_name("RUN|last|REPORT.json")
      ->check(RefuseEmpty);
  command.add_option("--partial", options.partial, "Where it goes if it is changed but not fixed")
      ->type_name("FILE");
  command.add_option("--json", options.json, "Write the outcome as JSON; - is standard output")
      ->type_name("FILE");
  command.add_option("--budget", options.budget, "The most jobs that the search may take [2000]")
      ->type_name("JOBS")
      ->check(CLI::Range(1, 100'000));
  command.add_flag("--no-fallback", options.no_fallback, "Also rewrite what runs on the CPU");
  AddRepeated(command, "--pin", options.pinned, "NAME",
              "Let an input with a --value become a constant");
  std::vector<std::string> rewrites;
  rewrites.reserve(kRewriteCatalog.size());
  for (const RewriteEntry& rewrite : kRewriteCatalog) rewrites.emplace_back(rewrite.name);
  AddRepeated(command, "--without", options.without, "REWRITE",
              "Do not use a rewrite, such as freeze-shapes")
      ->check(CLI::IsMember(rewrites).description(""));
}

}  // namespace opgrid
